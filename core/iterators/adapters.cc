#include "feedline/adapters.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "base/fail.h"
#include "tensors/copying.h"

namespace feedline {
namespace {

std::vector<Tensor*> tensors_of(StepPart& part) {
  std::vector<Tensor*> tensors;
  for (Tensor& output : part.outputs) tensors.push_back(&output);
  if (part.valid) tensors.push_back(&*part.valid);
  return tensors;
}

std::int64_t rows_of(const StepPart& part) { return part.outputs.front().shape()[0]; }

Tensor slice(const Tensor& whole, std::int64_t first, std::int64_t count) {
  const Shape row = whole.shape().row();
  std::byte* start = whole.data() + first * row.elements() * size_of(whole.dtype());
  return {{whole.storage(), start}, whole.dtype(), row.stacked(count), whole.layout()};
}

/// Forwards everything.
class Adapter : public Steps {
 public:
  explicit Adapter(std::shared_ptr<Steps> inner) : inner_(std::move(inner)) {}

  std::optional<Step> next() override { return inner_->next(); }
  void reset() override { inner_->reset(); }
  void begin_loop() override { inner_->begin_loop(); }
  void set_epoch(std::int64_t epoch) override { inner_->set_epoch(epoch); }
  std::int64_t steps() const override { return inner_->steps(); }
  std::int64_t batch_size() const override { return inner_->batch_size(); }
  std::int64_t shard_size() const override { return inner_->shard_size(); }
  bool masks() const override { return inner_->masks(); }

 private:
  std::shared_ptr<Steps> inner_;
};

class DoubleBuffered : public Adapter {
 public:
  using Adapter::Adapter;

  std::optional<Step> next() override {
    std::optional<Step> step = Adapter::next();
    if (!step) return step;
    std::size_t index = 0;
    for (StepPart& part : *step) {
      for (Tensor* tensor : tensors_of(part)) *tensor = copy_into(index++, *tensor);
    }
    return step;
  }

 private:
  const Tensor& copy_into(std::size_t index, const Tensor& fresh) {
    if (index == buffers_.size()) {
      buffers_.push_back(allocate_beside(fresh, fresh.shape(), fresh.layout()));
    }
    const Tensor& buffer = buffers_[index];
    if (buffer.shape() != fresh.shape() || buffer.dtype() != fresh.dtype()) {
      fail(
          "double buffering needs constant shapes, but {} became {}; use fixed-size outputs and "
          "a policy other than PARTIAL",
          to_string(buffer.shape()), to_string(fresh.shape()));
    }
    concatenate({&fresh, 1}, buffer);
    return buffer;
  }

  std::vector<Tensor> buffers_;
};

class WithoutPadding : public Adapter {
 public:
  using Adapter::Adapter;

  std::optional<Step> next() override {
    std::optional<Step> step = Adapter::next();
    if (!step) return step;
    for (StepPart& part : *step) {
      const std::vector<std::size_t> kept = data_rows(part);
      for (Tensor* tensor : tensors_of(part)) *tensor = select(*tensor, kept);
      part.pad = 0;
    }
    return step;
  }

 private:
  std::vector<std::size_t> data_rows(const StepPart& part) const {
    // A trimmed part has lost its padding already.
    const auto rows = static_cast<std::size_t>(std::min(rows_of(part), batch_size() - part.pad));
    std::vector<std::size_t> kept;
    for (std::size_t row = 0; row < rows; ++row) {
      if (!part.valid || part.valid->values<const bool>()[row]) kept.push_back(row);
    }
    return kept;
  }

  static Tensor select(const Tensor& whole, const std::vector<std::size_t>& rows) {
    if (rows.empty() || rows.back() + 1 == rows.size()) return whole.first_rows(rows.size());
    std::vector<Tensor> samples(rows.size());
    std::ranges::transform(rows, samples.begin(), [&](std::size_t row) { return whole.row(row); });
    return Batch(std::move(samples)).as_tensor();
  }
};

class RateMatched : public Adapter {
 public:
  RateMatched(std::shared_ptr<Steps> inner, std::int64_t rows)
      : Adapter(std::move(inner)), rows_(rows) {
    if (rows < 1 || Adapter::batch_size() % rows != 0) {
      fail<ErrorKind::kValue>("the batch size {} does not divide the loader's, {}", rows,
                              Adapter::batch_size());
    }
  }

  std::optional<Step> next() override {
    if (!large_) {
      large_ = Adapter::next();
      first_ = 0;
      if (!large_) return std::nullopt;
    }
    Step step = *large_;
    for (StepPart& part : step) {
      const std::int64_t begin = std::min(first_, rows_of(part));
      const std::int64_t count = std::min(rows_, rows_of(part) - begin);
      for (Tensor* tensor : tensors_of(part)) *tensor = slice(*tensor, begin, count);
      part.pad =
          std::clamp<std::int64_t>(first_ + rows_ - (Adapter::batch_size() - part.pad), 0, rows_);
    }
    first_ += rows_;
    if (first_ == Adapter::batch_size()) large_.reset();
    return step;
  }

  void reset() override {
    if (!large_) Adapter::reset();
  }
  void begin_loop() override {
    if (large_ && !masks()) return;
    large_.reset();
    Adapter::begin_loop();
  }
  void set_epoch(std::int64_t epoch) override {
    Adapter::set_epoch(epoch);
    large_.reset();
  }
  std::int64_t steps() const override { return Adapter::steps() * (Adapter::batch_size() / rows_); }
  std::int64_t batch_size() const override { return rows_; }

 private:
  std::int64_t rows_;
  /// The step being served, and its next row.
  std::optional<Step> large_;
  std::int64_t first_ = 0;
};

class Synthetic : public Adapter {
 public:
  Synthetic(std::shared_ptr<Steps> inner, std::int64_t size)
      : Adapter(std::move(inner)), size_(size < 0 ? Adapter::shard_size() : size) {
    if (size_ <= 0) fail<ErrorKind::kValue>("a synthetic iterator needs a positive size to end at");
    step_ = Adapter::next();
    if (!step_) fail("a synthetic iterator needs one real batch, but the loader gave none");
  }

  std::optional<Step> next() override {
    if (served_ >= size_) {
      reset();
      return std::nullopt;
    }
    served_ += batch_size();
    return step_;
  }

  void reset() override {
    if (served_ >= size_) carried_ = served_ %= size_;
  }
  void begin_loop() override { reset(); }
  void set_epoch(std::int64_t /*epoch*/) override { carried_ = served_ = 0; }
  std::int64_t steps() const override { return ceil_div(size_ - carried_, batch_size()); }
  std::int64_t shard_size() const override { return size_; }

 private:
  std::int64_t size_;
  std::optional<Step> step_;
  std::int64_t carried_ = 0;
  std::int64_t served_ = 0;
};

}  // namespace

std::shared_ptr<Steps> double_buffered(std::shared_ptr<Steps> inner) {
  return std::make_shared<DoubleBuffered>(std::move(inner));
}

std::shared_ptr<Steps> without_padding(std::shared_ptr<Steps> inner) {
  return std::make_shared<WithoutPadding>(std::move(inner));
}

std::shared_ptr<Steps> rate_matched(std::shared_ptr<Steps> inner, std::int64_t batch_size) {
  return std::make_shared<RateMatched>(std::move(inner), batch_size);
}

std::shared_ptr<Steps> synthetic(std::shared_ptr<Steps> inner, std::int64_t shard_size) {
  return std::make_shared<Synthetic>(std::move(inner), shard_size);
}

}  // namespace feedline
