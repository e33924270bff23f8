// A reader's epochs have the steps, rows, padding and length that its last-batch policy calls for.

#include <fmt/format.h>

#include <algorithm>

#include "checker/check.h"
#include "checker/reader_model.h"
#include "history/json.h"

namespace feedline::conformance {
namespace {

class LastBatch {
 public:
  void observe(const Moment& now) {
    if (now.is(Call::kAbandon) && model_) model_->abandon_epoch();
    if (now.is(Call::kOpen) || now.is(Call::kReset) || now.is(Call::kAbandon))
      model_next_epoch(now);
    if (now.is(Call::kLength) && now.reply.length != epoch_.length) {
      now.report("wrong-length", fmt::format("gave its length as {}, not {}",
                                             now.reply.length.value_or(-1), epoch_.length));
    }
    const std::int64_t steps = std::ssize(epoch_.steps);
    if (now.is(Call::kNext, Outcome::kStop) && now.at.step < steps) {
      report_early_stop(now, fmt::format("{} of {} steps", steps - now.at.step, steps));
    }
    if (!now.is(Call::kNext)) return;
    if (now.at.step >= steps) {
      const Ids ids = ids_of(now.reply);
      return now.report("epoch-bleed",
                        fmt::format("gave {} after the epoch's {} steps", spell(ids), steps), ids);
    }
    const auto& wanted = epoch_.steps[now.at.step];
    const auto& got = now.reply.batches;
    if (got.size() != wanted.size()) {
      now.report("uneven-ranks",
                 fmt::format("gave batches to {} ranks, not {}", got.size(), wanted.size()));
    }
    for (std::size_t rank = 0; rank < std::min(got.size(), wanted.size()); ++rank) {
      observe_batch(now, got[rank], wanted[rank]);
    }
  }

 private:
  /// A shuffled pass may be in any order, but must map positions to samples one to one.
  struct Pass {
    std::map<std::int64_t, Id> id_at;
    std::map<Id, std::int64_t> position_of;
  };

  void model_next_epoch(const Moment& now) {
    const Workload& workload = now.workload;
    if (workload.size < workload.shards) throw Malformed("it needs a sample for each shard");
    now.budget.spend(workload.size + workload.shards * workload.batch_size, "rows");
    if (!model_) model_.emplace(workload);
    epoch_ = model_->next_epoch();
  }

  void observe_batch(const Moment& now, const Batch& got, const ModelBatch& wanted) {
    const auto gave = [&] { return fmt::format("gave rank {} {}", got.rank, spell(got.ids)); };
    const std::int64_t rows = std::ssize(wanted.rows) + wanted.pad;
    if (std::ssize(got.ids) != rows || got.pad != wanted.pad) {
      const bool is_last = now.at.step + 1 == std::ssize(epoch_.steps);
      const bool too_many = std::ssize(got.ids) - std::ssize(wanted.rows) > got.pad;
      const char* kind = is_last && too_many ? "padding-counted" : "wrong-batch";
      return now.report(std::ssize(got.ids) == got.pad ? "empty-batch" : kind,
                        fmt::format("{} with {} marked as padding, not {} rows with {}", gave(),
                                    got.pad, rows, wanted.pad),
                        got.ids);
    }
    for (std::size_t row = 0; row < wanted.rows.size(); ++row) {
      const Id id = got.ids[row];
      const auto [pass, position] = wanted.rows[row];
      auto& [id_at, position_of] = passes_[pass];
      const Id owed =
          id_at.try_emplace(position, now.workload.shuffle ? id : position).first->second;
      if (id != owed) {
        return now.report(
            "epoch-bleed",
            fmt::format("{}, where row {} should be sample {}, not {}", gave(), row, owed, id),
            {id, owed});
      }
      if (position_of.try_emplace(id, position).first->second != position) {
        return now.report(
            "epoch-bleed",
            fmt::format("{}, where row {} repeats sample {} and is not padding", gave(), row, id),
            {id});
      }
    }
  }

  std::optional<ReaderModel> model_;
  ModelEpoch epoch_;
  std::map<std::int64_t, Pass> passes_;
};

}  // namespace

std::unique_ptr<Check> check_last_batch() { return std::make_unique<EachLoader<LastBatch>>(); }

}  // namespace feedline::conformance
