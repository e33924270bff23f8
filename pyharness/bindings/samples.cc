#include "samples.h"

#include <bit>
#include <span>
#include <string>
#include <utility>

#include "feedline/error.h"

namespace feedline::python {
namespace {

std::optional<DType> dtype_from(const py::dtype& dtype) {
  if (dtype.byteorder() == '>') return std::nullopt;
  const int width = std::countr_zero(static_cast<unsigned>(dtype.itemsize()));
  const auto after = [&](DType first, int steps) {
    return static_cast<DType>(static_cast<int>(first) + steps);
  };
  if (dtype.kind() == 'b') return DType::kBool;
  if (dtype.kind() == 'u') return after(DType::kUInt8, width);
  if (dtype.kind() == 'i') return after(DType::kInt8, width);
  if (dtype.kind() == 'f' && width <= 3) return after(DType::kFloat16, width - 1);
  return std::nullopt;
}

}  // namespace

std::optional<TensorView> direct_view(py::handle object) {
  if (!py::isinstance<py::array>(object)) return std::nullopt;
  const auto array = py::reinterpret_borrow<py::array>(object);
  const auto dtype = dtype_from(array.dtype());
  if (!dtype || (array.flags() & py::array::c_style) == 0) return std::nullopt;
  return TensorView{array.data(), *dtype, Shape(std::span(array.shape(), array.ndim()))};
}

TensorView Samples::view_of(py::handle object) {
  auto owner = py::reinterpret_borrow<py::object>(object);
  std::optional<TensorView> view = direct_view(owner);
  if (!view) {
    owner = py::module_::import("feedline._engine.arrays")
                .attr("dense_array")(object, downloads_, stream_);
    view = direct_view(owner);
  }
  if (!view) {
    throw Error("arrays of type " + std::string(py::str(owner.attr("dtype"))) +
                " are not supported; use booleans, integers or floats of up to 64 bits");
  }
  owners_.push_back(std::move(owner));
  return *view;
}

void Samples::add_sample(py::handle sample) { views_.push_back(view_of(sample)); }

void Samples::add_batch(py::handle batch) {
  if (downloads_ && py::isinstance<GpuBatch>(batch)) return add_batch(batch.attr("as_cpu")());
  if (py::isinstance<py::list>(batch) || py::isinstance<py::tuple>(batch) ||
      py::isinstance<Batch>(batch) || py::isinstance<GpuBatch>(batch)) {
    for (const py::handle sample : batch) add_sample(sample);
    return;
  }
  const TensorView all = view_of(batch);
  if (all.shape.rank() == 0) {
    throw Error("a batch must be a list of arrays or an array with a batch axis, not a scalar");
  }
  TensorView row{all.data, all.dtype, all.shape.row()};
  for (std::int64_t i = 0; i < all.shape[0]; ++i) {
    views_.push_back(row);
    row.data = static_cast<const std::byte*>(row.data) + row.bytes();
  }
}

}  // namespace feedline::python
