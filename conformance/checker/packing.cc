// Rows that are packed from parts of documents hold every token, apart from a last remainder.

#include "checker/packing.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "checker/intent.h"
#include "checker/streams.h"
#include "history/json.h"

namespace feedline::conformance {
namespace {

/// How many packers may each be left with a remainder.
std::int64_t packers_in(const Job& job) {
  return std::int64_t{job.groups()} * std::max(job.workload.workers, 1);
}

std::string spell_tokens(std::int64_t start, std::int64_t end) {
  return end - start == 1 ? fmt::format("token {}", start)
                          : fmt::format("tokens {} to {}", start, end - 1);
}

struct PlacedPiece {
  Id id;
  std::int64_t start, end, length;
  const Share* share;
  std::int64_t step;
  /// Whether its worker gave nothing after it.
  bool is_last;
};

/// An epoch's pieces, sorted by document and start.
struct Pieces {
  Pieces(const Epoch& epoch, int workers) {
    for (const Share& share : epoch.shares) {
      if (share.is_replica) continue;
      std::map<std::int64_t, std::size_t> last_by_worker;
      std::vector<double> tokens(share.steps.size());
      for (const auto& [id, span, step] : share.pieces) {
        last_by_worker[share.steps[step].worker.value_or(step % std::max(workers, 1))] = all.size();
        all.push_back({id, span[0], span[1], span[2], &share, step, false});
        widest_step = std::max(widest_step, tokens[step] += span[1] - span[0]);
        splits_documents |= span[0] > 0;
      }
      for (const auto& [worker, index] : last_by_worker) all[index].is_last = true;
    }
    std::ranges::sort(all, {}, [](const PlacedPiece& piece) {
      return std::tuple(piece.id, piece.start, piece.end, piece.step, piece.share->rank);
    });
  }

  std::vector<PlacedPiece> all;
  /// In tokens.
  double widest_step = 0;
  bool splits_documents = false;
};

/// Tokens of a document that no piece holds.
struct Cut {
  /// A piece next to them.
  const PlacedPiece* piece;
  std::int64_t start, end;
};

/// Leaves out the end of the document that a worker stopped in.
std::vector<Cut> cuts_in(const std::vector<PlacedPiece>& pieces) {
  std::vector<Cut> cuts;
  std::int64_t reach = 0;
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    const PlacedPiece& piece = pieces[index];
    if (piece.start > reach) cuts.push_back({&piece, reach, piece.start});
    reach = std::max(reach, piece.end);
    if (index + 1 < pieces.size() && pieces[index + 1].id == piece.id) continue;
    if (piece.length > reach && !piece.is_last) cuts.push_back({&piece, reach, piece.length});
    reach = 0;
  }
  return cuts;
}

class Packing final : public JobCheck {
 public:
  void observe(const Moment& now) override {
    for (const Batch& batch : now.reply.batches) {
      for (const auto& [start, end, length] : batch.spans) {
        if (start >= 0 && start <= end && (length == -1 || end <= length)) continue;
        throw Malformed(fmt::format("tokens {} to {} are no span of a document of length {}", start,
                                    end, length));
      }
    }
  }

  void judge_epoch(const Job& job, std::size_t index, const Moment& now) override {
    const Epoch& epoch = job.epochs[index];
    if (!epoch.whole() || !owes_each_sample(job.workload.intent)) return;
    const Pieces pieces(epoch, job.workload.workers);
    if (!found_) judge_cuts(job, pieces, now);
    if (!found_) judge_copies(job, pieces, now);
  }

  /// Waits for the end, since a fault that loses or repeats whole rows cuts documents too.
  void finish(const Job& /*job*/, const Moment& end) override {
    for (const char* cause : {"stale-iterator", "replicated-stream", "rank-disagreement",
                              "double-sharding", "epoch-bleed", "per-worker-tail"}) {
      if (end.has_reported(cause)) return;
    }
    if (found_) end.report(std::move(*found_));
  }

 private:
  void judge_cuts(const Job& job, const Pieces& pieces, const Moment& now) {
    const std::vector<Cut> cuts = cuts_in(pieces.all);
    if (cuts.empty()) return;
    double lost = 0;
    for (const Cut& cut : cuts) lost += cut.end - cut.start;
    // Where documents run on from row to row, a row that is dropped cuts one at each of its ends.
    const bool few =
        job.workload.policy == Policy::kDrop || std::ssize(cuts) <= 2 * job.groups() - 1;
    if (pieces.splits_documents && few && lost < packers_in(job) * pieces.widest_step) return;
    const auto& [piece, start, end] =
        std::ranges::min(cuts, {}, [](const Cut& cut) { return cut.piece->step; });
    found_ = now.draft(
        job, piece->share->at_step(piece->step), "lost-in-flight",
        fmt::format(
            "rank {} gave {} of {} at step {}, and {} never came; tokens lost in all: {:.0f}",
            piece->share->rank, spell_tokens(piece->start, piece->end), job.spell(piece->id),
            piece->step, spell_tokens(start, end), lost),
        {piece->id});
  }

  /// Windows may overlap on purpose, so only a piece that comes again whole is a repeat.
  void judge_copies(const Job& job, const Pieces& pieces, const Moment& now) {
    for (std::size_t index = 1; index < pieces.all.size(); ++index) {
      const PlacedPiece& first = pieces.all[index - 1];
      const PlacedPiece& copy = pieces.all[index];
      const bool may_be_padding = copy.step + 1 == std::ssize(copy.share->steps);
      if (copy.start == 0 || may_be_padding ||
          std::tie(copy.id, copy.start, copy.end) != std::tie(first.id, first.start, first.end)) {
        continue;
      }
      found_ = now.draft(job, copy.share->at_step(copy.step), "epoch-bleed",
                         fmt::format("rank {} gave {} of {} at step {}, as rank {} did at step {}",
                                     copy.share->rank, spell_tokens(copy.start, copy.end),
                                     job.spell(copy.id), copy.step, first.share->rank, first.step),
                         {copy.id});
      return;
    }
  }

  std::optional<Anomaly> found_;
};

/// Whether the first id that is missing from a counted run lies before where any packer stopped.
bool has_inner_gap(const Job& job, const Epoch& epoch, std::int64_t size, double remainder) {
  const Numbering numbering(job);
  Ids samples = epoch.samples;
  std::ranges::transform(samples, samples.begin(), std::cref(numbering));
  std::ranges::sort(samples);
  const double span = static_cast<double>(samples.back()) - samples.front();
  if (!numbering.is_given() || span >= size) return false;
  const auto gap = std::ranges::adjacent_find(samples, [](Id a, Id b) { return b - a > 1; });
  if (gap == samples.end()) return false;
  return std::ranges::none_of(streams_of(epoch, job.workload.workers), [&](const Stream& stream) {
    const Ids ids = stream.ids();
    const Id last = numbering(ids.back());
    const bool is_highest = ids.back() == std::ranges::max(ids, {}, std::cref(numbering));
    return last == *gap || (is_highest && last <= *gap && *gap - last < remainder);
  });
}

}  // namespace

void set_pieces_aside(Share& share) {
  if (share.spans.empty()) return;
  std::int64_t kept = 0;
  for (std::int64_t step = 0, row = 0; step < std::ssize(share.steps); ++step) {
    for (; row < share.steps[step].end; ++row) {
      share.pieces.push_back({share.ids[row], share.spans[row], step});
      if (share.spans[row][0] > 0) continue;
      if (!share.content.empty()) share.content[kept] = share.content[row];
      if (!share.files.empty()) share.files[kept] = share.files[row];
      share.ids[kept++] = share.ids[row];
    }
    share.steps[step].end = kept;
  }
  share.ids.resize(kept);
  if (!share.content.empty()) share.content.resize(kept);
  if (!share.files.empty()) share.files.resize(kept);
  share.spans = {};
  share.packed = true;
}

bool lacks_only_a_remainder(const Job& job, std::size_t index, std::int64_t size) {
  const Epoch& epoch = job.epochs[index];
  const double remainder = static_cast<double>(packers_in(job)) * epoch.fullest_step;
  if (epoch.rows == 0 || size - epoch.rows >= remainder) return false;
  if (job.workload.policy == Policy::kDrop) return true;
  // What is left over after a shuffle may be any samples, but not the same ones each time.
  const auto lacks_the_same = [&](const Epoch& other) {
    return &other != &epoch && other.samples == epoch.samples;
  };
  const bool persists = job.workload.sequential || std::ranges::any_of(job.held(), lacks_the_same);
  return !persists || !has_inner_gap(job, epoch, size, remainder);
}

std::unique_ptr<Check> check_packing() { return std::make_unique<EachJob<Packing>>(); }

}  // namespace feedline::conformance
