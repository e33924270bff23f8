#include "feedline/transform.h"

#include "bindings.h"

namespace feedline::python {

void bind_transform(py::module_& module) {
  using Bytes = py::array_t<std::uint8_t, py::array::c_style>;

  py::class_<Transform>(module, "Transform")
      .def(py::init<std::string_view>())
      .def("of_pixels",
           [](const Transform& self, const Bytes& pixels, std::uint64_t key) {
             const auto view =
                 TensorView::of(pixels.data(), Shape(std::span(pixels.shape(), pixels.ndim())));
             return without_gil([&] { return self.of_pixels(view, key); });
           })
      .def("of_file", [](const Transform& self, const Bytes& file, std::uint64_t key) {
        const std::span bytes(file.data(), file.size());
        return without_gil([&] { return self.of_file(bytes, key); });
      });
}

}  // namespace feedline::python
