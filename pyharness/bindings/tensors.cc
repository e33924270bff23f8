#include <pybind11/native_enum.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "bindings.h"
#include "feedline/error.h"

namespace feedline::python {
namespace {

/// The buffer protocol's letter for each DType.
constexpr std::string_view kFormats = "BHILbhilefd?";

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

std::optional<TensorView> direct_view(py::handle object) {
  if (!py::isinstance<py::array>(object)) return std::nullopt;
  const auto array = py::reinterpret_borrow<py::array>(object);
  const auto dtype = dtype_from(array.dtype());
  if (!dtype || (array.flags() & py::array::c_style) == 0) return std::nullopt;
  return TensorView{array.data(), *dtype, Shape(std::span(array.shape(), array.ndim()))};
}

std::vector<py::ssize_t> extents_of(const Tensor& tensor) {
  return {tensor.shape().begin(), tensor.shape().end()};
}

std::string format_of(DType dtype) { return {kFormats[static_cast<std::size_t>(dtype)]}; }

py::buffer_info buffer_of(const Tensor& tensor) {
  const auto item = static_cast<py::ssize_t>(size_of(tensor.dtype()));
  const std::vector<py::ssize_t> extents = extents_of(tensor);
  std::vector<py::ssize_t> strides(extents.size(), item);
  for (std::size_t axis = extents.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * extents[axis];
  }
  return {
      tensor.data(), item,   format_of(tensor.dtype()), static_cast<py::ssize_t>(extents.size()),
      extents,       strides};
}

py::array as_numpy(const Tensor& tensor) {
  return {py::dtype(format_of(tensor.dtype())), extents_of(tensor), tensor.data(),
          py::cast(tensor)};
}

Tensor copy_with_layout(const TensorView& view, const std::string& layout) {
  if (!layout.empty() && layout.size() != view.shape.rank()) {
    throw Error("the layout \"" + layout + "\" cannot describe data of shape " +
                to_string(view.shape));
  }
  return Tensor::copy_of(view, layout);
}

const Tensor& sample_at(const Batch& batch, py::ssize_t index) {
  const auto size = static_cast<py::ssize_t>(batch.size());
  if (index < -size || index >= size) throw py::index_error("batch index out of range");
  return batch[static_cast<std::size_t>(index < 0 ? index + size : index)];
}

/// `pointer` is an address or a ctypes.c_void_p. Streams mean nothing on the CPU.
void copy_to_external(const Tensor& tensor, const py::object& pointer, const py::args& /*stream*/,
                      const py::kwargs& /*options*/) {
  const py::object number = py::getattr(pointer, "value", pointer);
  void* address = PyLong_AsVoidPtr(py::int_(number.is_none() ? py::int_(0) : number).ptr());
  if (address == nullptr && tensor.bytes() > 0) throw Error("cannot copy to a null pointer");
  std::copy_n(tensor.data(), tensor.bytes(), static_cast<std::byte*>(address));
}

void bind_enums(py::module_& module) {
  constexpr std::array kTypes = {"UINT8", "UINT16", "UINT32",  "UINT64", "INT8",    "INT16",
                                 "INT32", "INT64",  "FLOAT16", "FLOAT",  "FLOAT64", "BOOL"};
  py::native_enum<DType> dtypes(module, "DALIDataType", "enum.IntEnum");
  for (std::size_t i = 0; i < kTypes.size(); ++i) dtypes.value(kTypes[i], static_cast<DType>(i));
  dtypes.finalize();
  py::native_enum<ColorSpace>(module, "DALIImageType", "enum.IntEnum")
      .value("RGB", ColorSpace::kRgb)
      .value("BGR", ColorSpace::kBgr)
      .value("GRAY", ColorSpace::kGray)
      .value("YCbCr", ColorSpace::kYCbCr)
      .value("ANY_DATA", ColorSpace::kAnyData)
      .finalize();
  py::native_enum<Interpolation>(module, "DALIInterpType", "enum.IntEnum")
      .value("INTERP_NN", Interpolation::kNearest)
      .value("INTERP_LINEAR", Interpolation::kLinear)
      .value("INTERP_CUBIC", Interpolation::kCubic)
      .value("INTERP_LANCZOS3", Interpolation::kLanczos3)
      .value("INTERP_TRIANGULAR", Interpolation::kTriangular)
      .value("INTERP_GAUSSIAN", Interpolation::kGaussian)
      .finalize();
  module.def("dtype_name", [](DType dtype) { return name_of(dtype); });
}

}  // namespace

TensorView Samples::view_of(py::handle object) {
  auto owner = py::reinterpret_borrow<py::object>(object);
  std::optional<TensorView> view = direct_view(owner);
  if (!view) {
    owner = py::module_::import("feedline._arrays").attr("dense_array")(object);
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
  if (py::isinstance<py::list>(batch) || py::isinstance<py::tuple>(batch) ||
      py::isinstance<Batch>(batch)) {
    for (const py::handle sample : batch) add_sample(sample);
    return;
  }
  const TensorView whole = view_of(batch);
  if (whole.shape.rank() == 0) {
    throw Error("a batch must be a list of arrays or an array with a batch axis, not a scalar");
  }
  TensorView row{whole.data, whole.dtype, whole.shape.row()};
  for (std::int64_t i = 0; i < whole.shape[0]; ++i) {
    views_.push_back(row);
    row.data = static_cast<const std::byte*>(row.data) + row.bytes();
  }
}

void bind_tensors(py::module_& module) {
  bind_enums(module);
  const auto itself = [](const py::object& self) { return self; };

  py::class_<Tensor>(module, "TensorCPU", py::buffer_protocol(),
                     "An array. `np.asarray` and DLPack convert it without a copy.")
      .def(py::init([](py::handle data, const std::string& layout) {
             Samples samples;
             samples.add_sample(data);
             return copy_with_layout(samples.views()[0], layout);
           }),
           py::arg("data"), py::arg("layout") = "")
      .def_buffer(&buffer_of)
      .def("shape", &extents_of)
      .def("layout", &Tensor::layout)
      .def_property_readonly("dtype", &Tensor::dtype)
      .def("as_cpu", itself)
      .def("copy_to_external", &copy_to_external, "Copies the bytes to CPU memory at an address.")
      .def("__dlpack__",
           [](const Tensor& self, const py::kwargs& options) {
             return as_numpy(self).attr("__dlpack__")(**options);
           })
      .def("__dlpack_device__",
           [](const Tensor& self) { return as_numpy(self).attr("__dlpack_device__")(); })
      .def("__repr__", [](const Tensor& self) {
        return py::str("TensorCPU({!r}, layout={!r})").format(as_numpy(self), self.layout());
      });

  py::class_<Batch>(module, "TensorListCPU",
                    "A batch: samples of one type and layout. It never changes while you hold it.")
      .def(py::init([](py::handle data, const std::string& layout) {
             Samples samples;
             samples.add_batch(data);
             std::vector<Tensor> copies;
             for (const auto& view : samples.views())
               copies.push_back(copy_with_layout(view, layout));
             return Batch(std::move(copies));
           }),
           py::arg("data"), py::arg("layout") = "")
      .def("__len__", &Batch::size)
      .def("__getitem__", &sample_at, py::return_value_policy::copy)
      .def("__iter__",
           [](const Batch& self) {
             return py::iter(py::cast(std::vector<Tensor>(self.begin(), self.end())));
           })
      .def(
          "at", [](const Batch& self, py::ssize_t i) { return as_numpy(sample_at(self, i)); },
          "One sample as a NumPy array.")
      .def("shape",
           [](const Batch& self) {
             py::list shapes;
             for (const Tensor& sample : self)
               shapes.append(py::tuple(py::cast(extents_of(sample))));
             return shapes;
           })
      .def("layout", &Batch::layout)
      .def_property_readonly("dtype", &Batch::dtype)
      .def("is_dense_tensor", &Batch::is_uniform, "Whether all samples have one shape.")
      .def("as_cpu", itself)
      .def("copy_to_external",
           [](const Batch& self, const py::object& pointer, const py::args& stream,
              const py::kwargs& options) {
             copy_to_external(self.as_tensor(), pointer, stream, options);
           })
      .def("as_tensor", &Batch::as_tensor, "The samples stacked; they must have one shape.")
      .def(
          "as_array", [](const Batch& self) { return as_numpy(self.as_tensor()); },
          "The samples stacked, as a NumPy array; they must have one shape.")
      .def("__repr__", [](const Batch& self) {
        return py::str("TensorListCPU({} samples, dtype={}, layout={!r})")
            .format(self.size(), name_of(self.dtype()), self.layout());
      });
}

}  // namespace feedline::python
