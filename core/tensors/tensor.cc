#include "feedline/tensor.h"

#include <algorithm>

#include "base/buffer_pool.h"
#include "base/fail.h"
#include "feedline/gpu.h"
#include "tensors/copying.h"

namespace feedline {
namespace {

bool same_owner(const Tensor& a, const Tensor& b) {
  return !a.storage().owner_before(b.storage()) && !b.storage().owner_before(a.storage());
}

bool is_followed_by(const Tensor& a, const Tensor& b) {
  return same_owner(a, b) && a.data() + a.bytes() == b.data();
}

}  // namespace

Tensor Tensor::allocate(DType dtype, const Shape& shape, std::string layout) {
  return {allocate_bytes(shape.elements() * size_of(dtype)), dtype, shape, std::move(layout)};
}

Tensor Tensor::copy_of(const TensorView& view, std::string layout) {
  Tensor copy = allocate(view.dtype, view.shape, std::move(layout));
  std::copy_n(static_cast<const std::byte*>(view.data), view.bytes(), copy.data());
  return copy;
}

Tensor Tensor::row(std::size_t i) const {
  const Shape shape = shape_.row();
  std::byte* start = data() + i * shape.elements() * size_of(dtype_);
  return {{data_, start}, dtype_, shape, layout_.empty() ? "" : layout_.substr(1)};
}

Tensor Tensor::first_rows(std::size_t count) const {
  return {data_, dtype_, shape_.row().stacked(static_cast<std::int64_t>(count)), layout_};
}

void Tensor::expect(DType dtype) const {
  if (device_of(*this)) fail("the tensor is on a GPU; copy it with to_host() first");
  if (dtype != dtype_) fail("expected data of type {}, not {}", name_of(dtype), name_of(dtype_));
}

void SampleSpec::check(const Tensor& sample) const {
  if (dtype && sample.dtype() != *dtype) {
    fail("expected data of type {}, but got {}; nothing is cast", name_of(*dtype),
         name_of(sample.dtype()));
  }
  if (ndim && sample.shape().rank() != *ndim) {
    fail("expected data with {} dimensions, but got {}", *ndim, sample.shape().rank());
  }
  if (!layout.empty() && sample.layout() != layout) {
    fail(R"(expected data with layout "{}", but got "{}")", layout, sample.layout());
  }
}

Batch::Batch(std::vector<Tensor> samples) : samples_(std::move(samples)) {
  if (samples_.empty()) fail("a batch needs at least one sample");
  const Tensor& first = samples_.front();
  const std::optional<int> device = device_of(first);
  for (std::size_t i = 1; i < samples_.size(); ++i) {
    const Tensor& other = samples_[i];
    if (!same_owner(other, samples_[i - 1]) && device_of(other) != device)
      fail("the samples of a batch must be on one device");
    if (other.dtype() != first.dtype() || other.shape().rank() != first.shape().rank() ||
        other.layout() != first.layout()) {
      fail(
          "the samples of a batch must share one type, rank and layout, but sample 0 is {} {} "
          "\"{}\" and sample {} is {} {} \"{}\"",
          name_of(first.dtype()), to_string(first.shape()), first.layout(), i,
          name_of(other.dtype()), to_string(other.shape()), other.layout());
    }
  }
}

bool Batch::is_uniform() const {
  return std::all_of(begin(), end(),
                     [&](const Tensor& sample) { return sample.shape() == samples_[0].shape(); });
}

Tensor Batch::as_tensor() const {
  const Tensor& first = samples_.front();
  bool side_by_side = true;
  for (std::size_t i = 1; i < size(); ++i) {
    if (samples_[i].shape() != first.shape()) {
      fail(
          "cannot stack samples of different shapes: sample 0 is {} and sample {} is {}; resize, "
          "crop or pad them to one shape",
          to_string(first.shape()), i, to_string(samples_[i].shape()));
    }
    side_by_side = side_by_side && is_followed_by(samples_[i - 1], samples_[i]);
  }
  const Shape shape = first.shape().stacked(static_cast<std::int64_t>(size()));
  std::string stacked_layout = layout().empty() ? "" : "N" + layout();
  if (side_by_side) return {first.storage(), dtype(), shape, std::move(stacked_layout)};

  Tensor stack = allocate_beside(first, shape, std::move(stacked_layout));
  concatenate(samples_, stack);
  return stack;
}

}  // namespace feedline
