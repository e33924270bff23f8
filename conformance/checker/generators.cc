// In a user's loader, no two workers, ranks or epochs draw the same random numbers. The evidence is
// the states that generators went through, or else random content that comes again.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "checker/intent.h"
#include "checker/streams.h"

namespace feedline::conformance {
namespace {

enum Scope : std::uint8_t { kAcrossWorkers, kAcrossRanks, kAcrossEpochs, kScopes };

/// How one source of randomness began an epoch in one worker.
struct Trail {
  struct Mark {
    /// A generator's state before a batch, or a row's content.
    std::int64_t value;
    /// Stands for the batch's last sample, or for the row's.
    std::uint64_t sample;
  };

  std::string who() const { return spell_worker(rank, worker); }

  int rank = 0;
  std::optional<int> worker;
  Witness at;
  std::vector<Mark> marks;
  /// Whether the first mark is of the worker's first batch.
  bool from_the_start = false;
  std::int64_t batches = 0;
};
using Trails = std::vector<Trail>;

/// How two trails compare, as far as both go.
struct Likeness {
  Likeness(const Trail& a, const Trail& b)
      : marks(std::min(std::ssize(a.marks), std::ssize(b.marks))),
        starts_alike(a.marks[0].value == b.marks[0].value) {
    for (std::int64_t at = 1; at < marks; ++at) {
      goes_on_alike &= a.marks[at].value == b.marks[at].value;
      has_other_samples |= a.marks[at - 1].sample != b.marks[at - 1].sample;
    }
  }

  std::int64_t marks;
  bool starts_alike;
  bool goes_on_alike = true;
  bool has_other_samples = false;
};

/// Calls `visit(scope, trail, twin)` for each trail whose mark `at` an earlier one has too.
void for_each_twin(const Trails& trails, const Trails& earlier, std::size_t at, const auto& visit) {
  using Worker = std::pair<int, std::optional<int>>;
  std::map<std::int64_t, std::map<Worker, const Trail*>> before;
  for (const Trail& trail : earlier) {
    before[trail.marks[at].value][{trail.rank, trail.worker}] = &trail;
  }
  std::map<std::int64_t, std::map<int, const Trail*>> by_rank;
  for (const Trail& trail : trails) {
    auto& ranks = by_rank[trail.marks[at].value];
    const auto [own, is_new] = ranks.try_emplace(trail.rank, &trail);
    if (!is_new) visit(kAcrossWorkers, trail, *own->second);
    if (ranks.begin() != own) visit(kAcrossRanks, trail, *ranks.begin()->second);
    if (const auto found = before.find(trail.marks[at].value); found != before.end()) {
      const auto same = found->second.find({trail.rank, trail.worker});
      visit(kAcrossEpochs, trail,
            *(same == found->second.end() ? found->second.begin() : same)->second);
    }
  }
}

bool is_global(std::string_view generator) {
  return generator == "numpy" || generator == "random" || generator == "torch";
}

class Generators final : public JobCheck {
 public:
  void observe(const Moment& now) override {
    const int rank = now.workload.rank;
    for (const Batch& batch : now.reply.batches) {
      if (now.workload.identity == Identity::kCounted) return;
      Worker& worker = workers_[now.at.epoch][{rank, batch.worker}];
      if (worker.batches == kFingerprintedBatches) continue;
      for (const auto& [name, state] : batch.generators) {
        const auto [entry, is_new] = worker.trails.try_emplace(name);
        Trail& trail = entry->second;
        if (is_new) trail = {rank, batch.worker, now.at, {}, worker.batches == 0};
        ++trail.batches;
        trail.marks.push_back({state, last_sample_of(batch)});
      }
      ++worker.batches;
    }
  }

  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    const Epoch& epoch = job.epochs[index];
    if (!job.is_users() || epoch.rows == 0) return;
    if (index > 0 && !content_varies_) compare_content(job, job.epochs[index - 1], epoch);
    std::map<std::string, Trails> generators = take_trails(epoch);
    for (const auto& [name, trails] : generators) {
      judge_states(job, name, trails, earlier_generators_[name], now);
    }
    earlier_generators_ = std::move(generators);
    Trails contents = contents_of(job, epoch);
    judge_contents(job, contents, now);
    earlier_contents_ = std::move(contents);
    ++epochs_;
  }

  void finish(const Job& job, const Moment& end) override {
    // Draws that never reach a sample's content steer only the order, as in a shared shuffle.
    const bool draws_repeat = cloned_[kAcrossEpochs] || suspected_[kAcrossEpochs];
    if (content_was_compared_ && !content_varies_ && (order_varies_ || !draws_repeat)) return;
    // Until a sample comes again, a stream's draws may be those of its shuffle buffer.
    const bool may_steer_order = !content_was_compared_ && !content_varies_ && !job.workload.size;
    for (const Scope scope : {kAcrossWorkers, kAcrossEpochs, kAcrossRanks}) {
      auto& found = cloned_[scope];
      if (!found && content_varies_) found = std::move(echoed_[scope]);
      const bool is_usual =
          scope == kAcrossRanks || (scope == kAcrossEpochs && job.workload.sequential);
      if (may_steer_order) continue;
      if (found && (!is_usual || is_audited(job.workload))) return end.report(std::move(*found));
    }
    for (auto* drafts : {&cloned_, &suspected_}) {
      for (auto& found : *drafts) {
        if (!found) continue;
        found->kind = "shared-seed";
        return end.note(std::move(*found));
      }
    }
  }

 private:
  static constexpr std::int64_t kContentMarks = 64;
  using Drafts = std::array<std::optional<Anomaly>, kScopes>;

  struct Worker {
    std::map<std::string, Trail> trails;
    std::int64_t batches = 0;
  };

  static std::uint64_t last_sample_of(const Batch& batch) {
    if (!batch.keys.empty()) return std::hash<std::string>()(batch.keys.back());
    return batch.ids.empty() ? 0 : batch.ids.back();
  }

  /// By generator. One that moves in few batches is a shuffle, which workers rightly share.
  std::map<std::string, Trails> take_trails(const Epoch& epoch) {
    std::map<std::string, Trails> generators;
    for (auto& [place, worker] : workers_[epoch.number()]) {
      if (place.first >= std::ssize(epoch.shares) || epoch.shares[place.first].is_replica) continue;
      for (auto& [name, trail] : worker.trails) {
        if (trail.batches < 2 || 2 * trail.batches <= worker.batches) continue;
        generators[name].push_back(std::move(trail));
      }
    }
    workers_.erase(workers_.begin(), workers_.upper_bound(epoch.number()));
    return generators;
  }

  void judge_states(const Job& job, const std::string& name, const Trails& trails,
                    const Trails& earlier, const Moment& now) {
    const Intent& intent = job.workload.intent;
    std::array<std::set<const Trail*>, kScopes> clones;
    const auto accuse = [&](Scope scope, const Trail& trail, const Trail& twin) {
      clones[scope].insert(&trail);
      // PyTorch has only 2^32 seeds, so among many workers one pair can be alike by chance.
      if (cloned_[scope] || 4 * clones[scope].size() < trails.size()) return;
      cloned_[scope] = draft(job, trail, twin, now, "drew the same numbers from " + name, "");
    };

    // A generator that is seeded for each sample goes through states that follow from the samples.
    bool follows_samples = false;
    for_each_twin(trails, earlier, 0, [&](Scope scope, const Trail& trail, const Trail& twin) {
      if (Likeness(trail, twin).goes_on_alike) return;
      // A data set's own generator is left out of a first batch that seeds it anew.
      const bool is_first = epochs_ == (scope == kAcrossEpochs ? 1 : 0);
      if (!is_global(name) && is_first && trail.from_the_start && twin.from_the_start) {
        return accuse(scope, trail, twin);
      }
      follows_samples = true;
      if (suspected_[scope]) return;
      suspected_[scope] = draft(job, trail, twin, now, "began with the same state of " + name,
                                ". Their draws repeat, unless it is seeded for each sample");
    });
    for_each_twin(trails, earlier, 1, [&](Scope scope, const Trail& trail, const Trail& twin) {
      const Likeness found(trail, twin);
      if (!found.goes_on_alike || (!found.starts_alike && found.marks < 3)) return;
      // With equal samples only the start tells, and a later epoch starts where the last one ended.
      // Within an epoch, equal ids are a fault of their own.
      const bool may_be_alike =
          scope == kAcrossEpochs
              ? epochs_ == 1
              : job.workload.identity == Identity::kContent || intent.repeats > 1;
      if (found.has_other_samples || (found.starts_alike && may_be_alike && !follows_samples)) {
        accuse(scope, trail, twin);
      }
    });
  }

  /// Only the streams whose first rows differ enough that no other has them in that order by
  /// chance.
  static Trails contents_of(const Job& job, const Epoch& epoch) {
    Trails trails;
    if (epoch.shares[0].content.empty()) return trails;
    for (const Stream& stream : streams_of(epoch, job.workload.workers)) {
      if (stream.share->content.empty()) continue;
      Trail trail{stream.share->rank, stream.worker, stream.at(0)};
      std::set<std::int64_t> values;
      for (std::int64_t place = 0; place < std::min(stream.size(), kContentMarks); ++place) {
        const std::int64_t content = stream.share->content[stream.rows[place]];
        trail.marks.push_back({content, static_cast<std::uint64_t>(stream.id(place))});
        values.insert(content);
      }
      if (values.size() >= kSignificantLength) trails.push_back(std::move(trail));
    }
    return trails;
  }

  void judge_contents(const Job& job, const Trails& trails, const Moment& now) {
    for_each_twin(trails, earlier_contents_, 0, [&](Scope scope, auto& trail, auto& twin) {
      const Likeness found(trail, twin);
      if (echoed_[scope] || !found.goes_on_alike || !found.has_other_samples) return;
      echoed_[scope] = draft(job, trail, twin, now, "gave the same random content",
                             fmt::format(", for {} rows of other samples", found.marks));
    });
  }

  static Anomaly draft(const Job& job, const Trail& trail, const Trail& twin, const Moment& now,
                       std::string_view did, std::string_view rest) {
    const std::string when =
        twin.at.epoch == trail.at.epoch ? "" : fmt::format(" in epoch {}", twin.at.epoch);
    return now.draft(job, trail.at, "cloned-rng",
                     fmt::format("{} {} as {} did{}, from {} on{}", trail.who(), did, twin.who(),
                                 when, now.origins.spell(twin.at.line), rest));
  }

  /// Looks up some of one epoch's samples in the next, to see whether their content is random.
  void compare_content(const Job& job, const Epoch& before, const Epoch& after) {
    constexpr std::size_t kSamples = 4096;
    const bool by_content = job.workload.identity == Identity::kContent;
    const Share& first = before.shares[0];
    const Ids& column = by_content ? first.ids : first.content;
    std::unordered_map<Id, std::int64_t> contents;
    for (std::size_t row = 0; row < std::min(column.size(), kSamples); ++row) {
      contents.emplace(first.ids[row], column[row]);
    }
    const std::size_t sought = contents.size();
    for (const Share& share : after.shares) {
      const Ids& again = by_content ? share.ids : share.content;
      for (std::size_t row = 0; row < again.size() && !contents.empty(); ++row) {
        const auto found = contents.extract(share.ids[row]);
        content_varies_ |= found && found.mapped() != again[row];
      }
    }
    const std::size_t found = sought - contents.size();
    if (by_content && after.whole()) content_varies_ |= 4 * found < 3 * sought;
    content_was_compared_ |=
        found >= std::min<std::size_t>(kSignificantLength, sought) && found > 0;
    const auto [ours, theirs] = std::ranges::mismatch(first.ids, after.shares[0].ids);
    order_varies_ |= ours != first.ids.end() && theirs != after.shares[0].ids.end();
  }

  /// By epoch, and then by rank and worker. Only for the epochs that have yet to be judged.
  std::map<std::int64_t, std::map<std::pair<int, std::optional<int>>, Worker>> workers_;
  std::map<std::string, Trails> earlier_generators_;
  Trails earlier_contents_;
  /// The number judged so far.
  std::int64_t epochs_ = 0;
  bool content_was_compared_ = false;
  bool content_varies_ = false;
  bool order_varies_ = false;
  /// The first that the states show, that they only suggest, and that the content shows.
  Drafts cloned_, suspected_, echoed_;
};

}  // namespace

std::unique_ptr<Check> check_generators() { return std::make_unique<EachJob<Generators>>(); }

}  // namespace feedline::conformance
