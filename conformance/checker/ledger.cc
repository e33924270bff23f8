#include "checker/ledger.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "history/json.h"

namespace feedline::conformance {
namespace {

/// Renumbers the samples in key order, so that a loader that sorts by key shows ascending ids.
void sort_keys(Job& job, const std::unordered_map<std::string, Id>& ids_by_key) {
  if (ids_by_key.empty()) return;
  std::vector<std::pair<std::string, Id>> sorted(ids_by_key.begin(), ids_by_key.end());
  std::ranges::sort(sorted);
  Ids places(sorted.size());
  for (auto& [key, id] : sorted) {
    places[id] = std::ssize(job.keys);
    job.keys.push_back(std::move(key));
  }
  for (Epoch& epoch : job.epochs) {
    for (Share& share : epoch.shares) {
      for (Id& id : share.ids) id = places[id];
    }
  }
}

struct Row {
  Id id;
  std::int32_t row;
  std::int32_t rank;
};

/// `copies` are the rows of one sample, in the order they came.
void tally_sample(Epoch& epoch, std::span<Row> copies) {
  epoch.samples.push_back(copies[0].id);
  ++epoch.samples_by_copies[std::ssize(copies)];
  if (copies.size() == 1) return;
  for (const Row& copy : copies.subspan(1)) epoch.shares[copy.rank].repeats[copy.row] = true;
  if (auto& first = epoch.first_repeat; !first || copies[1].row < first->row) {
    first = {copies[0].id, copies[0].rank, copies[1].rank, copies[0].row, copies[1].row};
  }
  std::ranges::sort(copies, {}, &Row::rank);
  for (std::size_t i = 1; i < copies.size(); ++i) {
    epoch.own_repeats += copies[i].rank == copies[i - 1].rank ? 1 : 0;
  }
}

void tally(Epoch& epoch) {
  for (const Share& share : epoch.shares) epoch.rows += std::ssize(share.ids);
  std::vector<Row> rows;
  rows.reserve(epoch.rows);
  for (Share& share : epoch.shares) {
    share.repeats.resize(share.ids.size());
    for (std::int32_t row = 0; const Id id : share.ids) rows.push_back({id, row++, share.rank});
  }
  std::ranges::sort(rows, [](const Row& a, const Row& b) {
    return a.id != b.id ? a.id < b.id : std::tie(a.row, a.rank) < std::tie(b.row, b.rank);
  });
  epoch.samples.reserve(epoch.rows);
  for (auto first = rows.begin(); first != rows.end();) {
    const auto last = std::find_if(first, rows.end(), [&](Row row) { return row.id != first->id; });
    tally_sample(epoch, {first, last});
    first = last;
  }
}

}  // namespace

std::int64_t Share::step_of(std::int64_t row) const {
  return std::ranges::upper_bound(steps, row, {}, &Step::end) - steps.begin();
}

Witness Share::at_step(std::int64_t step) const {
  Witness at = last;
  at.step = step;
  if (step < std::ssize(steps)) at.line = steps[step].line;
  return at;
}

Ids Share::ids_where(bool repeated) const {
  Ids chosen;
  for (std::size_t row = 0; row < ids.size(); ++row) {
    if (repeats[row] == repeated) chosen.push_back(ids[row]);
  }
  return chosen;
}

bool Epoch::whole() const {
  return std::ranges::all_of(shares, [](const Share& share) {
    return !share.resumed && (share.stopped || share.length == std::ssize(share.steps));
  });
}

std::int64_t Epoch::number() const {
  return std::ranges::max_element(shares, {}, [](const Share& share) { return share.last.epoch; })
      ->last.epoch;
}

std::string Job::spell(Id id) const {
  if (workload.identity == Identity::kContent) return fmt::format("the row with hash {}", id);
  return keys.empty() ? fmt::format("sample {}", id) : fmt::format("sample '{}'", keys[id]);
}

std::string Job::spell(const Ids& ids) const {
  if (keys.empty()) return conformance::spell(ids);
  std::vector<std::string_view> few;
  for (std::size_t i = 0; i < std::min<std::size_t>(ids.size(), 4); ++i) {
    few.push_back(keys[ids[i]]);
  }
  return fmt::format("['{}'{}]", fmt::join(few, "', '"), few.size() < ids.size() ? ", ..." : "");
}

void Ledger::observe(const Moment& now) {
  if (now.call == Call::kEnd) {
    for (Draft& draft : drafts_) jobs_.push_back(finish(std::move(draft), now.budget));
  }
  if (!now.at.loader) return;
  if (now.call == Call::kOpen) return open(now);
  Place& place = places_by_loader_[*now.at.loader];
  if (now.is(Call::kReset) || now.is(Call::kAbandon) || now.is(Call::kSetEpoch)) ++place.epoch;
  if (now.call != Call::kNext && !now.is(Call::kLength) && !now.is(Call::kRestore) &&
      !now.is(Call::kPeek))
    return;

  Draft& draft = drafts_[place.draft];
  const int shards = now.workload.shards;
  const auto share_of = [&](int shard) -> Share& {
    return draft.shares[{place.epoch, now.workload.rank * shards + shard}];
  };
  now.budget.spend(shards, "shards");
  for (int shard = 0; shard < shards; ++shard) {
    Share& share = share_of(shard);
    if (!share.stopped) share.last = now.at;
    share.stopped |= now.is(Call::kNext, Outcome::kStop);
    share.resumed |= now.call == Call::kRestore;
    share.peeked |= now.call == Call::kPeek;
    if (now.call == Call::kLength) share.length = now.reply.length;
  }
  for (const Batch& batch : now.reply.batches) {
    if (batch.rank < 0 || batch.rank >= shards) {
      throw Malformed(fmt::format("its loader has no rank {}", batch.rank));
    }
    add_step(now, batch, draft, share_of(batch.rank));
  }
}

void Ledger::open(const Moment& now) {
  const Workload& workload = now.workload;
  auto& [drafts, opened_by_rank] = series_[{workload.ranks, workload.shards}];
  const std::size_t nth = opened_by_rank[workload.rank]++;
  if (nth == drafts.size()) {
    drafts.push_back(drafts_.size());
    drafts_.push_back({.job = {.workload = workload}});
  }
  places_by_loader_[now.at.loader.value_or(0)] = {.draft = drafts[nth]};
}

Job Ledger::finish(Draft draft, Budget& budget) {
  Job& job = draft.job;
  const std::size_t epochs = draft.shares.empty() ? 0 : draft.shares.rbegin()->first.first + 1;
  for (std::size_t index = 0; index < epochs; ++index) {
    budget.spend(job.ranks(), "ranks");
    auto& shares = job.epochs.emplace_back().shares;
    shares.reserve(job.ranks());
    for (int rank = 0; rank < job.ranks(); ++rank) {
      auto shown = draft.shares.extract({index, rank});
      Share& share = shares.emplace_back(shown ? std::move(shown.mapped()) : Share{});
      share.rank = rank;
      if (index == 0) continue;
      const Share& earlier = job.epochs[index - 1].shares[rank];
      share.ran_before = earlier.ran_before || !earlier.steps.empty();
    }
  }
  sort_keys(job, draft.ids_by_key);
  std::ranges::for_each(job.epochs, tally);
  return std::move(job);
}

void Ledger::add_step(const Moment& now, const Batch& batch, Draft& draft, Share& share) {
  const bool keyed = !batch.keys.empty();
  const std::int64_t rows = keyed ? std::ssize(batch.keys) : std::ssize(batch.ids);
  if (!batch.valid.empty() && std::ssize(batch.valid) != rows) {
    throw Malformed(fmt::format("it has a mask of {} for {} rows", batch.valid.size(), rows));
  }
  for (std::int64_t row = 0; row < rows - std::clamp<std::int64_t>(batch.pad, 0, rows); ++row) {
    if (!batch.valid.empty() && !batch.valid[row]) continue;
    auto& known = draft.ids_by_key;
    share.ids.push_back(keyed ? known.try_emplace(batch.keys[row], std::ssize(known)).first->second
                              : batch.ids[row]);
  }
  draft.has_ids |= !batch.ids.empty();
  if (draft.has_ids && !draft.ids_by_key.empty()) {
    throw Malformed("some samples have integers for ids, and others text");
  }
  share.steps.push_back({now.at.line, std::ssize(share.ids), rows});
}

const Share* never_restarted(const Job& job, std::size_t epoch) {
  for (const Share& share : job.epochs[epoch].shares) {
    if (share.stopped && share.steps.empty() && share.ran_before) return &share;
  }
  return nullptr;
}

}  // namespace feedline::conformance
