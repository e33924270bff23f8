#include "feedline/iterator.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/fail.h"
#include "engine/executor/engine.h"
#include "engine/iterators/epochs.h"
#include "engine/iterators/migration.h"
#include "engine/iterators/step_part.h"

namespace feedline {

/// Turns the calls of training loops, and checkpoints, into moves between epochs.
class Iterator::Impl {
 public:
  Impl(Pipelines pipelines, IteratorOptions options)
      : pipelines_(std::move(pipelines)), options_(std::move(options)) {
    validate(pipelines_, options_);
    // All before any build, which may initialise CUDA and so forbid forking.
    for (const auto& pipeline : pipelines_) pipeline->start_workers();
    const Locks locks = lock_pipelines();
    const bool used_before = engine(0).iterated();
    std::vector<RowStream> streams;
    Epochs::Options how{.trim = options_.trim, .ragged = options_.ragged};
    for (std::size_t i = 0; i < pipelines_.size(); ++i) {
      streams.emplace_back(engine(i).drive(Pipeline::Impl::Driver::kIterator));
      how.marks_valid_rows |= engine(i).options().on_error == OnError::kSkip;
    }
    epochs_ = std::make_unique<Epochs>(std::move(streams), current_rules(), how);
    take_up_place(used_before);
    if (options_.prepare_first_batch && place().step == 0 && !place().ended) require_a_step();
  }

  std::optional<Step> next() {
    const Locks locks = lock_pipelines();
    if (restored_ == Restored::kLeavesEpoch) {
      epochs_->mark_ended();
      leave();
    }
    restored_ = Restored::kNo;
    std::optional<Step> step = replays_ ? std::exchange(first_step_, {}) : epochs_->take_step();
    replays_ = false;
    if (!step) return end_epoch();
    // A source may be unable to give a batch twice, and the caller may change the one it gets.
    first_step_.reset();
    if (++steps_in_loop_ == 1 && rules().sources.any) first_step_ = clone(*step);
    publish(epochs_->bookmark());
    return step;
  }

  void reset() {
    const Locks locks = lock_pipelines();
    if (place().ended || steps_in_loop_ > 1 || (steps_in_loop_ == 1 && after_peek_)) {
      const bool peeked = !place().ended && steps_in_loop_ == 1;
      leave();
      after_peek_ = peeked;
    } else if (steps_in_loop_ == 1) {
      return_to_loop_start();
      after_peek_ = true;
    } else if (restored_ == Restored::kYes && epochs_->delivered()) {
      // Put off until a step is asked for, as a trainer may yet name the epoch that it wants.
      restored_ = Restored::kLeavesEpoch;
    }
  }

  void set_epoch(std::int64_t epoch) {
    const Locks locks = lock_pipelines();
    // Over a reader, FILL and DROP run into the next epoch, which then lacks its own start.
    const bool runs_over = !rules().exact() && !rules().over_sources();
    const bool just_begun = epoch == place().epoch && !place().ended && steps_in_loop_ <= 1;
    const bool restored_within = loop_start_.place.step > 0;
    if (just_begun && (restored_within || !runs_over || place().origin == epoch)) {
      if (steps_in_loop_ == 1) return_to_loop_start();
      restored_ = Restored::kNo;
    } else if (epoch == place().epoch + 1 && !runs_over) {
      leave();
    } else {
      epochs_->enter(epoch);
      start_loop();
    }
    after_peek_ = false;
  }

  std::vector<std::string> checkpoints() {
    const Locks locks = lock_pipelines(Pipeline::Impl::Lock::kEvenInCallback);
    const auto held = held_.lock();
    const Epochs::Bookmark bookmark = held ? *held : published_;
    std::vector<std::string> saved;
    for (std::size_t i = 0; i < pipelines_.size(); ++i) {
      saved.push_back(encode({engine(i).identity(), bookmark.cursors[i], bookmark.place}));
    }
    return saved;
  }

  std::shared_ptr<const void> hold_checkpoints() {
    const Locks locks = lock_pipelines();
    const auto held = std::make_shared<const Epochs::Bookmark>(published_);
    held_ = held;
    return held;
  }

  void restore(std::vector<std::string> checkpoints) {
    const Locks locks = lock_pipelines();
    // Pipelines that are ranks of the job's order have equal checkpoints, whatever their number.
    const bool are_equal =
        !checkpoints.empty() &&
        std::ranges::count(checkpoints, checkpoints[0]) == std::ssize(checkpoints);
    if (are_equal && rules().extent == EpochRules::Extent::kOrder) {
      checkpoints.assign(pipelines_.size(), std::string(checkpoints[0]));
    }
    if (checkpoints.size() != pipelines_.size()) {
      fail("cannot restore the checkpoint: it is of {} pipeline(s), but the iterator has {}",
           checkpoints.size(), pipelines_.size());
    }
    std::deque<Pipeline::Impl::Restoration> restorations;
    std::vector<Pipeline::Impl::IteratorState> states;
    for (std::size_t i = 0; i < checkpoints.size(); ++i) {
      const Checkpoint saved = decode(checkpoints[i]);
      if (!saved.iterator) refuse_bare_pipeline();
      states.push_back({restorations.emplace_back(engine(i), saved).cursor(), *saved.iterator});
    }
    resume(states);
    for (auto& restoration : restorations) restoration.commit();
  }

  const EpochPlan& plan() const { return epochs_->plan(); }
  std::int64_t batch_size() const { return pipelines_[0]->batch_size(); }
  std::int64_t counter() const { return epochs_->current_plan().counter(published_.place.step); }
  bool short_batches() const {
    return options_.trim && options_.policy == LastBatchPolicy::kPartial;
  }
  std::optional<Shares> shares() const {
    return short_batches() ? epochs_->current_plan().shares(published_.place.step) : std::nullopt;
  }
  std::int64_t epoch() const {
    const IteratorPlace& now = published_.place;
    const bool peeking = steps_in_loop_ == 1 && !after_peek_;
    const bool over =
        now.ended || (now.step > 0 && !peeking && epochs_->current_plan().finished(now));
    return now.epoch + (over ? 1 : 0);
  }

 private:
  using Locks = std::deque<Pipeline::Impl::Lock>;
  /// Whether a restore has just happened, and a loop then found nothing left of its epoch.
  enum class Restored : std::uint8_t { kNo, kYes, kLeavesEpoch };

  Pipeline::Impl& engine(std::size_t pipeline) const { return *pipelines_[pipeline]->impl_; }
  const IteratorPlace& place() const { return epochs_->place(); }
  const EpochRules& rules() const { return plan().rules(); }

  Locks lock_pipelines(
      Pipeline::Impl::Lock::When when = Pipeline::Impl::Lock::kOutsideCallbacks) const {
    Locks locks;
    for (const auto& pipeline : pipelines_) locks.emplace_back(*pipeline->impl_, when);
    return locks;
  }

  /// The rules can change, because a format 1 checkpoint may bring another listing of the data.
  EpochRules current_rules() const {
    std::vector<const Plan*> plans;
    bool has_hook = false;
    for (std::size_t i = 0; i < pipelines_.size(); ++i) {
      plans.push_back(&engine(i).built_plan());
      has_hook |= static_cast<bool>(engine(i).options().hooks.before_batch);
    }
    return rules_for(options_, plans, batch_size(), has_hook, epochs_ && rules().whole_shard);
  }

  void require_a_step() {
    if (plan().finished(place())) {
      fail(
          "an epoch would have no steps: the data does not fill one batch of {} in each pipeline, "
          "and LastBatchPolicy.DROP drops it; lower `batch_size`, or leave the policy out",
          batch_size());
    }
    if (!epochs_->has_step()) {
      fail("the pipeline has no data: its source ended before the first batch");
    }
  }

  std::nullopt_t end_epoch() {
    const bool empty = !place().ended && place().step == 0 && !plan().finished(place());
    if (empty && place().epoch > 0 && rules().sources.iterable) {
      fail(
          "the source has no data for epoch {}, as it cannot start over. Give a list, a generator "
          "function or a callable in place of a generator or an iterator, and no cycle=\"no\"",
          place().epoch);
    }
    epochs_->mark_ended();
    first_step_.reset();
    publish(epochs_->bookmark());
    if (options_.auto_reset) leave();
    return std::nullopt;
  }

  void leave() {
    epochs_->leave();
    start_loop();
  }

  /// Makes the present place the one that a peek comes back to.
  void start_loop() {
    loop_start_ = epochs_->bookmark();
    steps_in_loop_ = 0;
    first_step_.reset();
    after_peek_ = replays_ = false;
    restored_ = Restored::kNo;
    publish(loop_start_);
  }

  void return_to_loop_start() {
    replays_ = first_step_.has_value();
    if (!replays_) epochs_->resume(loop_start_, rules());
    steps_in_loop_ = 0;
    publish(loop_start_);
  }

  /// Starts wherever a checkpoint or Pipeline::set_epoch has left the pipelines, or with a whole
  /// epoch after an earlier iterator.
  void take_up_place(bool used_before) {
    std::vector<Pipeline::Impl::IteratorState> states;
    bool at_start = true;
    for (std::size_t i = 0; i < pipelines_.size(); ++i) {
      if (const auto& state = engine(i).iterator_state) states.push_back(*state);
      at_start &= !engine(i).iterator_state && engine(i).stream().cursor().rows == 0;
    }
    if (used_before && !states.empty()) {
      epochs_->enter(states[0].place.epoch + (states[0].place.step > 0 ? 1 : 0));
    } else if (at_start) {
      epochs_->enter(engine(0).stream().cursor().reader_epoch);
    } else {
      if (states.size() != pipelines_.size()) refuse_bare_pipeline();
      return resume(states);
    }
    start_loop();
  }

  [[noreturn]] static void refuse_bare_pipeline() {
    fail("cannot restore the checkpoint: each pipeline's must have been saved with an iterator");
  }

  /// Changes nothing if it throws.
  void resume(const std::vector<Pipeline::Impl::IteratorState>& states) {
    const EpochRules now = current_rules();
    Epochs::Bookmark bookmark{states[0].place};
    for (const auto& [cursor, saved] : states) {
      if (saved.epoch != bookmark.place.epoch || saved.step != bookmark.place.step) {
        fail("cannot restore the checkpoint: the pipelines' were saved at different steps");
      }
      bookmark.cursors.push_back(cursor);
    }
    migrate(bookmark.place, bookmark.cursors[0], now);
    if (bookmark.place.rules != describe(now)) {
      fail("cannot restore the checkpoint: its iterator was {}, but this one is {}",
           bookmark.place.rules, describe(now));
    }
    epochs_->resume(bookmark, now);
    start_loop();
    restored_ = Restored::kYes;
  }

  /// Checkpoints save the last published bookmark, so they never see a half-taken step.
  void publish(Epochs::Bookmark bookmark) {
    published_ = std::move(bookmark);
    for (std::size_t i = 0; i < pipelines_.size(); ++i) {
      engine(i).iterator_state = {published_.cursors[i], published_.place};
    }
  }

  Pipelines pipelines_;
  IteratorOptions options_;
  std::unique_ptr<Epochs> epochs_;
  Epochs::Bookmark published_;
  std::weak_ptr<const Epochs::Bookmark> held_;

  Epochs::Bookmark loop_start_;
  std::int64_t steps_in_loop_ = 0;
  /// Whether the loop before this one took a single step.
  bool after_peek_ = false;
  /// A copy of this loop's only step so far, and whether it is to be delivered again.
  std::optional<Step> first_step_;
  bool replays_ = false;
  Restored restored_ = Restored::kNo;
};

Iterator::Iterator(Pipelines pipelines, IteratorOptions options)
    : impl_(std::make_unique<Impl>(std::move(pipelines), std::move(options))) {}
Iterator::~Iterator() = default;

std::optional<Step> Iterator::next() { return impl_->next(); }
void Iterator::reset() { impl_->reset(); }
void Iterator::set_epoch(std::int64_t epoch) { impl_->set_epoch(epoch); }
std::int64_t Iterator::steps() const { return impl_->plan().nominal_steps(); }
std::int64_t Iterator::batch_size() const { return impl_->batch_size(); }
std::int64_t Iterator::shard_size() const { return impl_->plan().shard_size(); }
bool Iterator::short_batches() const { return impl_->short_batches(); }
std::optional<Shares> Iterator::shares() const { return impl_->shares(); }
std::int64_t Iterator::epoch() const { return impl_->epoch(); }
std::int64_t Iterator::size() const { return impl_->plan().size(); }
std::int64_t Iterator::counter() const { return impl_->counter(); }
std::vector<std::string> Iterator::checkpoints() { return impl_->checkpoints(); }
std::shared_ptr<const void> Iterator::hold_checkpoints() { return impl_->hold_checkpoints(); }
void Iterator::restore(const std::vector<std::string>& checkpoints) { impl_->restore(checkpoints); }

}  // namespace feedline
