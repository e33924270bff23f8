#include <array>
#include <cstring>

#include "bindings.h"
#include "feedline/error.h"

namespace feedline::python {
namespace {

/// Messages quote file names, which need not be UTF-8.
py::str message_of(const Error& error) {
  const char* text = error.what();
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(std::strlen(text)), "backslashreplace"));
}

void translate(std::exception_ptr pending) {
  try {
    std::rethrow_exception(std::move(pending));
  } catch (const WorkerError& error) {
    const py::object original = py::module_::import("feedline._exceptions")
                                    .attr("unpack")(py::bytes(error.payload()), message_of(error));
    py::set_error(py::type::handle_of(original), original);
  } catch (const Error& error) {
    const std::array types = {PyExc_RuntimeError, PyExc_ValueError, PyExc_TypeError,
                              PyExc_IndexError,   PyExc_KeyError,   PyExc_AssertionError};
    py::set_error(types.at(static_cast<std::size_t>(error.kind())), message_of(error));
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator(translate);
  bind_tensors(module);
  bind_graph(module);
  bind_sources(module);
  bind_pipeline(module);
}

}  // namespace feedline::python
