#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "feedline/export.h"
#include "feedline/types.h"

namespace feedline {

/// The DType of a C++ arithmetic type.
template <typename T>
constexpr DType dtype_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8);
  constexpr int kWidth = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
  if (std::is_same_v<T, bool>) return DType::kBool;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DType::kFloat32 : DType::kFloat64;
  return static_cast<DType>(kWidth + (std::is_signed_v<T> ? static_cast<int>(DType::kInt8) : 0));
}

/// A uint8 tensor with this layout is UTF-8 text. An iterator never stacks it.
constexpr std::string_view kTextLayout = "$";

/// A dense row-major array in someone else's memory, which must outlive the view.
struct TensorView {
  const void* data = nullptr;
  DType dtype = DType::kUInt8;
  Shape shape;

  template <typename T>
  static TensorView of(const T* values, const Shape& shape) {
    return {values, dtype_of<T>(), shape};
  }
  std::size_t bytes() const { return shape.elements() * size_of(dtype); }
};

/// A dense row-major array that shares ownership of its memory. Copies are cheap and alias it.
///
/// The engine never writes to a tensor it has handed out, and the tensor may outlive its pipeline.
/// Copying and destroying are safe on any thread. The memory may be a GPU's: see gpu.h.
class FEEDLINE_EXPORT Tensor {
 public:
  Tensor() = default;
  Tensor(std::shared_ptr<std::byte> data, DType dtype, const Shape& shape, std::string layout = {})
      : data_(std::move(data)), shape_(shape), layout_(std::move(layout)), dtype_(dtype) {}

  /// Allocates host memory, and leaves it uninitialised.
  static Tensor allocate(DType dtype, const Shape& shape, std::string layout = {});
  static Tensor copy_of(const TensorView& view, std::string layout = {});

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  /// One letter per axis, such as "HWC", or empty.
  const std::string& layout() const { return layout_; }
  std::size_t bytes() const { return shape_.elements() * size_of(dtype_); }

  std::byte* data() const { return data_.get(); }
  const std::shared_ptr<std::byte>& storage() const { return data_; }
  TensorView view() const { return {data(), dtype_, shape_}; }

  /// The elements. Throws Error unless T is the tensor's type and the memory is the host's.
  template <typename T>
  std::span<T> values() const {
    expect(dtype_of<std::remove_const_t<T>>());
    return {reinterpret_cast<T*>(data()), shape_.elements()};
  }

  /// Index `i` of the first axis, in the same memory. Requires i < shape()[0].
  Tensor row(std::size_t i) const;
  /// The first `count` indices of the first axis, in the same memory. Requires count <= shape()[0].
  Tensor first_rows(std::size_t count) const;

 private:
  void expect(DType dtype) const;

  std::shared_ptr<std::byte> data_;
  Shape shape_;
  std::string layout_;
  DType dtype_ = DType::kUInt8;
};

/// What the samples of an output must be. A field left empty allows anything.
struct FEEDLINE_EXPORT SampleSpec {
  std::string layout;
  std::optional<DType> dtype;
  std::optional<std::size_t> ndim;

  /// Throws Error if `sample` is something else.
  void check(const Tensor& sample) const;
};

/// One or more samples of one type, rank and layout; their shapes may differ. Ownership, lifetime
/// and thread safety are those of Tensor.
class FEEDLINE_EXPORT Batch {
 public:
  /// Throws Error if there is no sample, or the samples differ in type, rank, layout or device.
  explicit Batch(std::vector<Tensor> samples);

  std::size_t size() const { return samples_.size(); }
  const Tensor& operator[](std::size_t i) const { return samples_[i]; }
  auto begin() const { return samples_.begin(); }
  auto end() const { return samples_.end(); }

  DType dtype() const { return samples_.front().dtype(); }
  const std::string& layout() const { return samples_.front().layout(); }
  /// Whether all samples have one shape.
  bool is_uniform() const;

  /// The samples stacked along a new first axis: in the same memory where they were written side by
  /// side, as operators' uniform outputs are, and copied otherwise. Throws Error unless uniform.
  Tensor as_tensor() const;

 private:
  std::vector<Tensor> samples_;
};

}  // namespace feedline
