#include "engine/iterators/epochs.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "engine/iterators/migration.h"
#include "engine/iterators/step_part.h"

namespace feedline {

Epochs::Epochs(std::vector<RowStream> streams, const EpochRules& rules, const Options& options)
    : streams_(std::move(streams)), options_(options), plan_(plan_epochs(rules)) {}

Epochs::Bookmark Epochs::bookmark() const {
  Bookmark bookmark{place_};
  for (const RowStream& stream : streams_) bookmark.cursors.push_back(stream.cursor());
  return bookmark;
}

bool Epochs::fills_in() const {
  return rules().policy == LastBatchPolicy::kMask && rules().over_sources();
}

std::optional<std::vector<Epochs::Portion>> Epochs::peek_step() {
  const EpochPlan& plan = current_plan();
  if (place_.ended || plan.finished(place_)) return std::nullopt;
  for (RowStream& stream : streams_) stream.fill();

  // Only the exact policies go on when one pipeline of several has no data left.
  const bool needs_all = !rules().exact() && rules().extent != EpochRules::Extent::kOrder;
  std::vector<Portion> portions(streams_.size());
  IteratorPlace counting{.step = place_.step, .counted = place_.counted};
  bool any = false;
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    auto& [delivery, data_rows] = portions[i];
    const std::int64_t wanted = plan.data_rows(counting, i);
    if (!plan.regroups()) {
      delivery = streams_[i].peek_batch();
    } else if (wanted > 0) {
      delivery = streams_[i].peek_rows(wanted, place_.mid_pass);
    }
    if (delivery == nullptr && needs_all) return std::nullopt;
    if (delivery != nullptr)
      data_rows = std::min(wanted, static_cast<std::int64_t>(delivery->rows));
    check(portions[i], wanted);
    counting.counted += data_rows;
    any = any || delivery != nullptr;
  }
  if (any || (fills_in() && plan.steps() >= 0 && place_.step > 0)) return portions;
  return std::nullopt;
}

void Epochs::check(const Portion& portion, std::int64_t wanted) const {
  const bool is_ordered = rules().extent == EpochRules::Extent::kOrder;
  if (portion.data_rows == wanted && (portion.delivery != nullptr || !is_ordered)) return;
  if (is_ordered) {
    fail(
        "an external source that has no `order` has ended at step {} of the order's {}, so the "
        "other samples would be lost; give it the same order, or enough data for every step",
        place_.step, current_plan().steps());
  }
  if (rules().exact() && rules().extent == EpochRules::Extent::kShard) {
    fail(
        "an external source has ended at step {} of the {} that the reader's shard takes, so the "
        "reader's other samples would be lost; give the source as many, or give the iterator "
        "`size`",
        place_.step, current_plan().steps());
  }
  if (!rules().exact() && rules().extent == EpochRules::Extent::kSize) {
    fail<ErrorKind::kAssertion>(
        "with `size` under FILL or DROP, every batch must be full, but one has {} of {} samples; "
        "use LastBatchPolicy.PARTIAL or MASK",
        portion.data_rows, wanted);
  }
}

StepPart Epochs::part_of(const Portion& portion, RowStream& stream) const {
  const EpochRules& own = plan_->rules();
  const bool masks = own.policy == LastBatchPolicy::kMask;
  const bool padded = masks || (own.exact() && !options_.trim);
  const PartShape shape{.rows = padded ? own.batch_size : portion.data_rows,
                        .data_rows = portion.data_rows,
                        .with_valid = masks || options_.marks_valid_rows};
  StepPart part = stack(portion.delivery != nullptr ? *portion.delivery : stream.filler(), shape,
                        options_.ragged);
  if (own.exact()) part.pad = own.batch_size - portion.data_rows;
  if (fills_in() && place_.step == 0 && portion.delivery != nullptr)
    stream.offer_filler(*portion.delivery);
  return part;
}

bool Epochs::is_omitted(const Portion& portion) const {
  if (portion.delivery == nullptr) return !fills_in();
  const bool only_padding = portion.data_rows == 0 && rules().extent == EpochRules::Extent::kSize;
  return only_padding && options_.trim && rules().policy == LastBatchPolicy::kPartial;
}

std::optional<Step> Epochs::take_step() {
  const auto portions = peek_step();
  if (!portions) return std::nullopt;
  Step step;
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    const Portion& portion = (*portions)[i];
    if (!is_omitted(portion)) step.push_back(part_of(portion, streams_[i]));
  }
  // Nothing is taken until all can be, so that a failure to stack loses no batch either.
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    const auto& [delivery, data_rows] = (*portions)[i];
    if (delivery != nullptr) streams_[i].pop(*delivery);
    if (delivery == nullptr && fills_in()) streams_[i].pass_filled_step();
    place_.counted += data_rows;
  }
  ++place_.step;
  place_.counted = current_plan().counted(place_);
  return step;
}

bool Epochs::delivered() {
  if (place_.ended || current_plan().finished(place_)) return true;
  const bool outlasts_sources = place_.mid_pass || (fills_in() && current_plan().steps() >= 0);
  if (place_.step == 0 || outlasts_sources) return false;
  return std::ranges::all_of(streams_, [](RowStream& stream) {
    return stream.unfinished_batch() == 0 && stream.sources_ended();
  });
}

void Epochs::leave() { rules().over_sources() ? leave_sources_epoch() : leave_readers_epoch(); }

void Epochs::leave_readers_epoch() {
  // An epoch of FILL or DROP runs into the next only once its end has been reported.
  const bool complete = rules().exact() ? current_plan().finished(place_) : place_.ended;
  // Sources start over with the reader that they are paired with. MASK pads it, and the job's order
  // stops it, so then all must.
  const bool masks = rules().policy == LastBatchPolicy::kMask;
  const bool all_restart = masks || rules().extent == EpochRules::Extent::kOrder;
  const bool sources_restart =
      rules().sources.any && (all_restart || (rules().exact() && rules().sources.restarts));
  if (!complete || sources_restart || inherited_) return enter(place_.epoch + 1);

  drop_surplus_batches();
  if (sources_are_spent()) std::ranges::for_each(streams_, &RowStream::rewind_sources);
  carry_on(false);
}

void Epochs::leave_sources_epoch() {
  if (plan_->rules().policy == LastBatchPolicy::kMask) return enter(place_.epoch + 1);

  bool rewinds = false;
  if (delivered()) {
    drop_surplus_batches();
    rewinds = sources_are_spent();
  } else {
    // An epoch that began in the middle of the data shows that `size` is only a part of it.
    rewinds = !place_.mid_pass && (rules().sources.restarts || rules().last_batch_padded);
  }
  if (rewinds) std::ranges::for_each(streams_, &RowStream::rewind_sources);
  for (std::size_t i = 0; inherited_ && i < streams_.size(); ++i) {
    Cursor cursor = streams_[i].cursor();
    cursor.tail = plan_->start(0, i).tail;
    streams_[i].seek(cursor);
  }
  carry_on(!rewinds && plan_->regroups());
}

/// Moves to the next epoch, and keeps whatever the pipelines have prefetched.
void Epochs::carry_on(bool mid_pass) {
  const std::int64_t next = place_.epoch + 1;
  if (place_.ended && !inherited_) {
    plan_->advance();
    begin(next, place_.origin, mid_pass);
  } else {
    plan_->restart(next);
    begin(next, next, mid_pass);
  }
}

void Epochs::drop_surplus_batches() {
  while (!rules().exact() && place_.step < current_plan().batches()) {
    std::vector<const Delivery*> batches;
    for (RowStream& stream : streams_) batches.push_back(stream.peek_batch());
    if (std::ranges::count(batches, nullptr) > 0) return;
    for (std::size_t i = 0; i < streams_.size(); ++i) streams_[i].pop(*batches[i]);
    ++place_.step;
  }
}

/// Sources rewind together or not at all, or they would fall out of step.
bool Epochs::sources_are_spent() {
  if (!current_plan().regroups()) return std::ranges::any_of(streams_, &RowStream::sources_ended);
  // A source that makes its own batches, and whose last is full although `size` ends within it,
  // has padded that batch.
  const bool may_be_padded = rules().sources.batched && !place_.mid_pass;
  return std::ranges::all_of(streams_, [&](RowStream& stream) {
    const std::int64_t unfinished = stream.unfinished_batch();
    const bool no_data_held =
        unfinished == 0 || (may_be_padded && unfinished == rules().batch_size);
    return no_data_held && stream.sources_ended();
  });
}

void Epochs::enter(std::int64_t epoch) {
  for (std::size_t i = 0; i < streams_.size(); ++i) streams_[i].seek_epoch(plan_->start(epoch, i));
  plan_->restart(epoch);
  begin(epoch, epoch);
}

void Epochs::begin(std::int64_t epoch, std::int64_t origin, bool mid_pass) {
  inherited_.reset();
  place_ = {
      .rules = describe(plan_->rules()), .epoch = epoch, .origin = origin, .mid_pass = mid_pass};
  for (RowStream& stream : streams_) stream.forget_filler();
}

void Epochs::resume(const Bookmark& bookmark, const EpochRules& rules) {
  const IteratorPlace& place = bookmark.place;
  auto inherited = inherited_plan(place, rules);
  auto plan = plan_epochs(rules);
  plan->move_to(inherited ? IteratorPlace{.epoch = place.epoch, .origin = place.epoch} : place);
  std::vector<Cursor> cursors = bookmark.cursors;
  for (std::size_t i = 0; i < cursors.size(); ++i) {
    // An epoch that had not been begun has no old ids to finish with.
    const auto own = !inherited        ? plan->cursor_after(place.step, i)
                     : place.step == 0 ? std::optional(plan->start(place.epoch, i))
                                       : std::nullopt;
    cursors[i] = own.value_or(cursors[i]);
    cursors[i].seed = bookmark.cursors[i].seed;
    cursors[i].seed_orders_pairs = bookmark.cursors[i].seed_orders_pairs;
  }

  plan_ = std::move(plan);
  if (inherited && place.step == 0) {
    begin(place.epoch, place.epoch);
  } else {
    inherited_ = std::move(inherited);
    place_ = place;
  }
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    // It was the saving rank's source that had ended, and this one may have more.
    if (fills_in() && plan_->steps() >= 0) cursors[i].ended = false;
    streams_[i].forget_filler();
    streams_[i].seek(cursors[i]);
  }
}

}  // namespace feedline
