#include <pybind11/native_enum.h>

#include <array>

#include "bindings.h"

namespace feedline::python {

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

}  // namespace feedline::python
