#include <array>

#include "bindings.h"
#include "feedline/error.h"
#include "feedline/rank.h"
#include "feedline/storage.h"

namespace feedline::python {
namespace {

void translate_engine_error(std::exception_ptr pending) {
  try {
    std::rethrow_exception(std::move(pending));
  } catch (const WorkerError& error) {
    const py::object original =
        py::module_::import("feedline._engine.exceptions")
            .attr("unpack")(py::bytes(error.payload()), text_of(error.what()));
    py::set_error(py::type::handle_of(original), original);
  } catch (const Error& error) {
    const std::array types = {PyExc_RuntimeError,  PyExc_ValueError, PyExc_TypeError,
                              PyExc_IndexError,    PyExc_KeyError,   PyExc_TimeoutError,
                              PyExc_AssertionError};
    py::set_error(types.at(static_cast<std::size_t>(error.kind())), text_of(error.what()));
  }
}

void bind_rank(py::module_& module) {
  py::class_<JobRank>(module, "JobRank")
      .def_readonly("rank", &JobRank::rank)
      .def_readonly("world_size", &JobRank::world_size)
      .def_readonly("local_size", &JobRank::local_size);
  module.def("job_rank", &job_rank);
  module.def("likely_rank", &likely_rank);
}

}  // namespace

py::str text_of(std::string_view message) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
}

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator(translate_engine_error);
  bind_enums(module);
  bind_tensors(module);
  bind_order(module);
  bind_graph(module);
  bind_infos(module);
  bind_sources(module);
  bind_pipeline(module);
  bind_iterators(module);
  bind_gather(module);
  bind_transform(module);
  bind_scan(module);
  bind_rank(module);
  const py::object python = py::module_::import("sys").attr("executable");
  if (py::bool_(python))
    set_python_for_s3(py::module_::import("os").attr("fsencode")(python).cast<std::string>());
}

}  // namespace feedline::python
