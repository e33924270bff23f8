#include "executor/job.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/fail.h"

namespace feedline {

/// One operator's window on one row of the job.
class Job::Row final : public Sample {
 public:
  Row(Job& job, const PlannedCall& planned, std::size_t row, const Position& position)
      : job_(job), planned_(planned), row_(row), position_(position) {}

  std::size_t num_inputs() const override { return planned_.call->inputs.size(); }

  const Tensor& input(std::size_t index) const override {
    return job_.slot(row_, planned_.inputs.at(index)).tensor;
  }

  const Tensor& allocate(std::size_t output, DType dtype, const Shape& shape,
                         std::string_view layout) override {
    Column* column = job_.columns_[planned_.first_output + output].get();
    const std::size_t bytes = shape.elements() * size_of(dtype);
    return output_slot(output).tensor = column != nullptr
                                            ? column->allocate(row_, dtype, shape, layout)
                                            : Tensor(job_.context_.buffers.acquire(bytes), dtype,
                                                     shape, std::string(layout));
  }

  void forward(std::size_t output, Tensor tensor) override {
    output_slot(output).tensor = std::move(tensor);
  }

  Random random() const override {
    return Random(hash_of({planned_.key, static_cast<std::uint64_t>(position_.epoch),
                           static_cast<std::uint64_t>(position_.shard),
                           static_cast<std::uint64_t>(position_.index)}));
  }

  std::unique_ptr<Deferred> take_deferred() override {
    return std::move(job_.slot(row_, planned_.inputs.at(0)).deferred);
  }
  bool may_defer() const override { return planned_.defers; }
  void defer(std::unique_ptr<Deferred> work) override { output_slot(0).deferred = std::move(work); }

 private:
  Slot& output_slot(std::size_t output) { return job_.slot(row_, planned_.first_output + output); }

  Job& job_;
  const PlannedCall& planned_;
  std::size_t row_;
  Position position_;
};

namespace {

Position reader_position(const PlannedCall& reader, const Cursor& cursor, std::size_t row) {
  return reader.order->locate(cursor.reader_epoch, cursor.rows + static_cast<std::int64_t>(row));
}

std::int64_t sample_of(const PlannedCall& reader, const Cursor& cursor, std::size_t row) {
  return reader.order->sample_at(reader_position(reader, cursor, row));
}

}  // namespace

Job::Job(JobContext& context, const Cursor& cursor, std::size_t rows,
         const std::vector<const Batch*>& inputs)
    : context_(context),
      plan_(context.plan),
      cursor_(cursor),
      rows_(rows),
      slots_(rows * plan_.slots),
      columns_(plan_.slots),
      counters_(plan_.stages.size()) {
  auto input = inputs.begin();
  for (const PlannedCall& source : plan_.sources) {
    for (std::size_t output = 0; output < source.call->num_outputs; ++output, ++input) {
      for (std::size_t row = 0; row < rows; ++row) {
        slot(row, source.first_output + output).tensor = (**input)[row];
      }
    }
  }
  for (std::size_t i = 0; i < plan_.outputs.size(); ++i) {
    columns_[plan_.outputs[i]] =
        std::make_unique<Column>(context.buffers, context.ragged[i] ? 0 : rows);
  }
}

Job::Progress Job::work(std::size_t stage) {
  if (stage < plan_.stages.size()) {
    Counters& counters = counters_[stage];
    for (bool last = false; !last;) {
      const std::size_t row = counters.started++;
      if (row >= rows_) return Progress::kNothingLeft;
      if (!cancelled_) run_sample(plan_.stages[stage], row);
      last = ++counters.finished == rows_;
    }
    if (!failure_ && !cancelled_) run_batch(plan_.stages[stage]);
    if (!failure_ && stage + 1 < plan_.stages.size()) return Progress::kNextStage;
  }
  if (!failure_ && !cancelled_) gather();
  slots_.clear();
  columns_.clear();
  return Progress::kFinished;
}

const Outputs& Job::outputs() const {
  if (failure_) std::rethrow_exception(failure_);
  return outputs_;
}

Position Job::position_of(std::size_t row) const {
  if (!plan_.readers.empty()) return reader_position(*plan_.readers.front(), cursor_, row);
  return {cursor_.batch.epoch_idx, context_.rank,
          cursor_.batch.iteration * context_.batch_size + static_cast<std::int64_t>(row)};
}

void Job::run_sample(const Stage& stage, std::size_t row) {
  const Position position = position_of(row);
  for (const PlannedCall* planned : stage.per_sample) {
    Row sample(*this, *planned, row, position);
    try {
      if (planned->reader != nullptr) {
        planned->reader->read(sample_of(*planned, cursor_, row), sample);
      } else {
        planned->op->run(sample);
      }
    } catch (const std::exception& error) {
      // A reader's errors name the file themselves.
      const std::string place =
          planned->reader != nullptr ? planned->label : planned->label + ", on " + describe(row);
      record_failure(error, place, row);
      break;
    }
  }
  // Now, while they are in this core's cache for its next sample.
  for (const std::size_t index : stage.spent) slot(row, index) = {};
}

void Job::run_batch(const Stage& stage) {
  for (const PlannedCall* planned : stage.per_batch) {
    std::deque<Row> rows;
    std::vector<Sample*> samples(rows_);
    for (std::size_t row = 0; row < rows_; ++row) {
      samples[row] = &rows.emplace_back(*this, *planned, row, position_of(row));
    }
    try {
      static_cast<const BatchOperator&>(*planned->op).run_batch(samples);
    } catch (const std::exception& error) {
      record_failure(error, planned->label, 0);
      return;
    }
  }
}

void Job::gather() {
  for (std::size_t i = 0; i < plan_.outputs.size(); ++i) {
    std::vector<Tensor> samples(rows_);
    for (std::size_t row = 0; row < rows_; ++row) samples[row] = slot(row, plan_.outputs[i]).tensor;
    try {
      context_.ragged[i] = !outputs_.emplace_back(std::move(samples)).is_uniform();
      if (i < context_.expected.size()) context_.expected[i].check(outputs_.back()[0]);
    } catch (const std::exception& error) {
      record_failure(error, fmt::format("output {}, from {}", i, plan_.nodes[i].call().label()), 0);
      return;
    }
  }
}

// The lowest row wins, so that the error does not depend on which thread was faster.
void Job::record_failure(const std::exception& error, const std::string& place, std::size_t row) {
  const auto* own = dynamic_cast<const Error*>(&error);
  const std::lock_guard lock(failure_mutex_);
  if (failure_ && failed_row_ <= row) return;
  failed_row_ = row;
  failure_ = std::make_exception_ptr(Error(fmt::format("{}: {}", place, error.what()),
                                           own != nullptr ? own->kind() : ErrorKind::kRuntime));
}

std::string Job::describe(std::size_t row) const {
  std::string files;
  for (const PlannedCall* planned : plan_.readers) {
    if (!files.empty()) files += " and ";
    files += planned->reader->describe(sample_of(*planned, cursor_, row));
  }
  if (!files.empty()) return files;
  return fmt::format("sample {} (row {} of batch {}) of epoch {}", position_of(row).index, row,
                     cursor_.batch.iteration, cursor_.batch.epoch_idx);
}

}  // namespace feedline
