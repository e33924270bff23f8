#include "feedline/gather.h"

#include <string>
#include <utility>

#include "bindings.h"

namespace feedline::python {
namespace {

template <typename Result, typename Argument>
Result call_in_worker(py::handle function, Argument argument) {
  const py::gil_scoped_acquire gil;
  try {
    return function(argument).template cast<Result>();
  } catch (py::error_already_set& error) {
    throw_to_parent(error);
  }
}

}  // namespace

void bind_gather(py::module_& module) {
  module.def("gather", [](std::int64_t size, std::int64_t rank, std::int64_t ranks,
                          std::size_t workers, py::handle launcher, py::handle on_progress) {
    std::vector<std::string> results = gather({size, rank, ranks, workers, wait_without_gil,
                                               [&](std::size_t done) { on_progress(done); }},
                                              launcher_from(launcher));
    py::list list;
    // Each is freed as it is copied, so that the results are never held twice.
    for (std::string& result : results) list.append(py::bytes(std::string(std::move(result))));
    return list;
  });

  module.def("serve_tasks", [](int socket, py::handle start, py::handle compute) {
    const py::gil_scoped_release unlocked;  // A task may have threads of its own.
    serve_tasks(socket, [&](std::size_t worker) {
      call_in_worker<void>(start, worker);
      return [&](std::int64_t sample) { return call_in_worker<std::string>(compute, sample); };
    });
  });
}

}  // namespace feedline::python
