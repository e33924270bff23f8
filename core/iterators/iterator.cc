#include "feedline/iterator.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/fail.h"
#include "executor/engine.h"
#include "iterators/epoch_plan.h"
#include "iterators/lane.h"
#include "iterators/options.h"
#include "iterators/step_part.h"

namespace feedline {

class Iterator::Impl {
 public:
  Impl(Pipelines pipelines, IteratorOptions options) : pipelines_(std::move(pipelines)) {
    validate(pipelines_, options);
    // All before any build, which may initialise CUDA and so forbid forking.
    for (const auto& pipeline : pipelines_) pipeline->start_workers();
    const Turns turns = take_turns();
    const bool used_before = pipelines_[0]->impl_->iterated();
    for (const auto& pipeline : pipelines_) {
      lanes_.emplace_back(pipeline->impl_->drive(Pipeline::Impl::Driver::kIterator));
      with_valid_ = with_valid_ || pipeline->impl_->options().on_error == OnError::kSkip;
    }
    options_ = with_implied_reader(pipelines_, std::move(options));
    std::vector<ReaderMeta> readers;
    for (const auto& pipeline : pipelines_) {
      if (!options_.reader_name.empty()) readers.push_back(pipeline->reader(options_.reader_name));
    }
    plan_ = plan_epochs(options_, batch_size(), pipelines_.size(), std::move(readers));
    if (const std::string hazard = hazard_of(pipelines_, options_); !hazard.empty()) warn(hazard);

    place_.rules = rules_of(pipelines_, options_);
    take_up_place(used_before);
    const bool fresh = place_.step == 0 && !place_.ended;
    if (options_.prepare_first_batch && fresh && all_steps_taken()) {
      fail(
          "an epoch would have no steps: the data does not fill one batch of {} in each pipeline, "
          "and LastBatchPolicy.DROP drops it; lower `batch_size`, or use LastBatchPolicy.MASK",
          batch_size());
    }
    if (options_.prepare_first_batch && fresh && !peek_all()) {
      fail("the pipeline has no data: its source ended before the first batch");
    }
  }

  std::optional<Step> next() {
    const Turns turns = take_turns();
    just_restored_ = false;
    if (!place_.ended && !all_steps_taken()) {
      if (const auto deliveries = peek_all()) return take_step(*deliveries);
    }
    place_.ended = true;
    publish();
    if (options_.auto_reset) start_next_epoch();
    return std::nullopt;
  }

  void reset(bool for_loop) {
    const Turns turns = take_turns();
    const bool abandon = for_loop && masks() && place_.step > 0 && !just_restored_;
    if (abandon || epoch_delivered()) start_next_epoch();
  }

  void set_epoch(std::int64_t epoch) {
    const Turns turns = take_turns();
    if (just_restored_ && epoch == place_.epoch && place_.step > 0) {
      warn(fmt::format(
          "set_epoch({}) goes back to the start of the epoch whose step {} was just restored; to "
          "carry on from there, leave it out",
          epoch, place_.step));
    }
    enter(epoch);
  }

  std::vector<std::string> checkpoints() {
    std::vector<std::string> saved;
    for (const auto& pipeline : pipelines_) saved.push_back(pipeline->checkpoint());
    return saved;
  }

  void restore(const std::vector<std::string>& checkpoints) {
    const Turns turns = take_turns();
    if (checkpoints.size() != pipelines_.size()) {
      fail("cannot restore the checkpoint: it is of {} pipeline(s), but the iterator has {}",
           checkpoints.size(), pipelines_.size());
    }
    std::vector<Checkpoint> saved;
    for (std::size_t i = 0; i < checkpoints.size(); ++i) {
      saved.push_back(decode(checkpoints[i]));
      saved[i].cursor = pipelines_[i]->impl_->accept(saved[i]);
      require_own(saved[i].iterator, saved[0].iterator);
    }
    for (std::size_t i = 0; i < saved.size(); ++i) pipelines_[i]->impl_->move_to(saved[i].cursor);
    resume(*saved[0].iterator);
  }

  bool masks() const { return options_.policy == LastBatchPolicy::kMask; }
  const EpochPlan& plan() const { return *plan_; }
  std::int64_t batch_size() const { return pipelines_[0]->batch_size(); }
  std::int64_t counter() const { return plan_->counter(place_.step); }
  std::int64_t epoch() const {
    return place_.epoch + (place_.ended || (place_.step > 0 && all_steps_taken()) ? 1 : 0);
  }

 private:
  using Turns = std::deque<Pipeline::Impl::Turn>;
  /// By lane; null for one whose source has ended.
  using Deliveries = std::vector<const Delivery*>;

  Turns take_turns() const {
    Turns turns;
    for (const auto& pipeline : pipelines_) turns.emplace_back(*pipeline->impl_);
    return turns;
  }

  void warn(const std::string& message) const { pipelines_[0]->impl_->warn(message); }

  /// Whether a source that ends early is filled in for, rather than ending the epoch.
  bool fills_in() const { return masks() && options_.reader_name.empty(); }
  bool all_steps_taken() const { return plan_->steps() >= 0 && place_.step >= plan_->steps(); }

  bool epoch_delivered() {
    if (place_.ended) return true;
    if (place_.step == 0) return false;
    if (plan_->steps() >= 0) return all_steps_taken();
    return std::ranges::all_of(lanes_, &Lane::epoch_delivered);
  }

  /// Takes nothing, so that one pipeline's error or stop costs the others no batch.
  std::optional<Deliveries> peek_all() {
    for (Lane& lane : lanes_) lane.stream().fill();
    Deliveries deliveries;
    for (Lane& lane : lanes_) {
      deliveries.push_back(lane.stream().peek());
      if (deliveries.back() == nullptr && !fills_in()) return std::nullopt;
    }
    const bool all_ended = std::ranges::count(deliveries, nullptr) == std::ssize(deliveries);
    if (all_ended && (plan_->steps() < 0 || place_.step == 0)) return std::nullopt;
    return deliveries;
  }

  void pop_all(const Deliveries& deliveries) {
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
      if (deliveries[i] != nullptr) {
        lanes_[i].stream().pop();
      } else {
        lanes_[i].pass_filled_step();
      }
    }
    ++place_.step;
    publish();
  }

  Step take_step(const Deliveries& deliveries) {
    Step step = masks() ? masked_step(deliveries) : plain_step(deliveries);
    pop_all(deliveries);
    return step;
  }

  Step masked_step(const Deliveries& deliveries) {
    Step step;
    std::int64_t counted = place_.counted;
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
      const Delivery* delivery = deliveries[i];
      const auto rows = delivery == nullptr ? 0 : static_cast<std::int64_t>(delivery->rows);
      const std::int64_t data_rows = options_.size > 0 ? std::min(rows, options_.size - counted)
                                                       : rows - plan_->surplus(place_.step, i);
      step.push_back(stack(delivery != nullptr ? *delivery : lanes_[i].filler(),
                           {batch_size(), data_rows, true}));
      step.back().pad = batch_size() - data_rows;
      if (fills_in() && delivery != nullptr) lanes_[i].offer_filler(*delivery);
      if (options_.size > 0) counted += data_rows;
    }
    place_.counted = counted;
    return step;
  }

  Step plain_step(const Deliveries& deliveries) const {
    Step step;
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
      const auto rows = static_cast<std::int64_t>(deliveries[i]->rows);
      if (options_.size > 0 && rows != batch_size()) {
        fail<ErrorKind::kAssertion>(
            "with `size`, every batch must be full, but one has {} of {} samples; leave `size` out "
            "to let the source end the epoch, or use LastBatchPolicy.MASK",
            rows, batch_size());
      }
      const std::int64_t data_rows = rows - plan_->surplus(place_.step, i);
      if (options_.trim && data_rows == 0 && options_.size > 0) continue;
      step.push_back(
          stack(*deliveries[i], {options_.trim ? data_rows : rows, data_rows, with_valid_}));
      step.back().pad = rows - data_rows;
    }
    return step;
  }

  void start_next_epoch() {
    const bool has_sources = lanes_[0].stream().has_sources();
    // Padded readers run straight on into the next epoch, with what they have prefetched.
    if (masks() && (has_sources || !all_steps_taken())) return enter(place_.epoch + 1);

    place_.ended = true;  // Stays so if a batch that is being dropped fails.
    while (place_.step < plan_->batches()) {
      const auto dropped = peek_all();
      if (!dropped) break;
      pop_all(*dropped);
    }
    // Sources rewind together or not at all, or they would fall out of step.
    if (std::ranges::any_of(lanes_, &Lane::epoch_delivered)) {
      for (Lane& lane : lanes_) lane.stream().next_epoch();
    }
    plan_->advance();
    begin({place_.rules, place_.epoch + 1, place_.origin});
  }

  void enter(std::int64_t epoch) {
    for (Lane& lane : lanes_) lane.stream().seek_epoch(epoch, masks());
    plan_->restart(epoch);
    begin({place_.rules, epoch, epoch});
  }

  void resume(const IteratorPlace& place) {
    plan_->restart(place.origin);
    plan_->advance_by(place.epoch - place.origin);
    begin(place);
    just_restored_ = true;
    if (!fills_in() || plan_->steps() < 0) return;
    for (Lane& lane : lanes_) lane.reopen();
  }

  void begin(IteratorPlace place) {
    place_ = std::move(place);
    just_restored_ = false;
    for (Lane& lane : lanes_) lane.forget_filler();
    publish();
  }

  /// Starts wherever a checkpoint or Pipeline::set_epoch has left the pipelines, or with a whole
  /// epoch after an earlier iterator.
  void take_up_place(bool used_before) {
    const std::optional<IteratorPlace> saved = pipelines_[0]->impl_->iterator_place;
    if (used_before && saved) return enter(saved->epoch + (saved->step > 0 ? 1 : 0));
    const Cursor cursor = lanes_[0].stream().cursor();
    const bool at_start = std::ranges::all_of(pipelines_, [](const auto& pipeline) {
      return !pipeline->impl_->iterator_place && pipeline->impl_->stream().cursor().rows == 0;
    });
    if (at_start) return enter(cursor.reader_epoch);
    for (const auto& pipeline : pipelines_) require_own(pipeline->impl_->iterator_place, saved);
    resume(*saved);
  }

  void require_own(const std::optional<IteratorPlace>& saved,
                   const std::optional<IteratorPlace>& first) const {
    if (!saved || !first) {
      fail("cannot restore the checkpoint: each pipeline's must have been saved with an iterator");
    }
    if (saved->rules != place_.rules) {
      fail("cannot restore the checkpoint: its iterator was {}, but this one is {}", saved->rules,
           place_.rules);
    }
    if (saved->epoch != first->epoch || saved->step != first->step) {
      fail("cannot restore the checkpoint: the pipelines' were saved at different steps");
    }
  }

  void publish() const {
    for (const auto& pipeline : pipelines_) pipeline->impl_->iterator_place = place_;
  }

  Pipelines pipelines_;
  IteratorOptions options_;
  std::vector<Lane> lanes_;
  std::unique_ptr<EpochPlan> plan_;
  IteratorPlace place_;
  bool with_valid_ = false;
  bool just_restored_ = false;
};

Iterator::Iterator(Pipelines pipelines, IteratorOptions options)
    : impl_(std::make_unique<Impl>(std::move(pipelines), std::move(options))) {}
Iterator::~Iterator() = default;

std::optional<Step> Iterator::next() { return impl_->next(); }
void Iterator::reset() { impl_->reset(false); }
void Iterator::begin_loop() { impl_->reset(true); }
void Iterator::set_epoch(std::int64_t epoch) { impl_->set_epoch(epoch); }
std::int64_t Iterator::steps() const {
  return std::max<std::int64_t>(impl_->plan().nominal_steps(), 0);
}
std::int64_t Iterator::batch_size() const { return impl_->batch_size(); }
std::int64_t Iterator::shard_size() const { return impl_->plan().shard_size(); }
bool Iterator::masks() const { return impl_->masks(); }
std::int64_t Iterator::epoch() const { return impl_->epoch(); }
std::int64_t Iterator::size() const { return impl_->plan().size(); }
std::int64_t Iterator::counter() const { return impl_->counter(); }
std::vector<std::string> Iterator::checkpoints() { return impl_->checkpoints(); }
void Iterator::restore(const std::vector<std::string>& checkpoints) { impl_->restore(checkpoints); }

}  // namespace feedline
