#include "feedline/gather.h"

#include <string>
#include <utility>

#include "bindings.h"
#include "feedline/gatherer.h"

namespace feedline::python {
namespace {

template <typename Result, typename... Arguments>
Result call_in_worker(py::handle function, Arguments... arguments) {
  const py::gil_scoped_acquire gil;
  try {
    return function(arguments...).template cast<Result>();
  } catch (py::error_already_set& error) {
    throw_to_parent(error);
  }
}

/// pybind11 needs a complete type.
struct Ticket {
  Gatherer::Ticket ticket;
};

void bind_gatherer(py::module_& module) {
  py::class_<Ticket>(module, "Ticket").def("take", [](const Ticket& self) {
    return Gatherer::take(self.ticket);
  });

  py::class_<Gatherer>(module, "Gatherer")
      .def(py::init([](std::size_t workers, py::handle launcher) {
        return std::make_unique<Gatherer>(workers, launcher_from(launcher), wait_without_gil);
      }))
      .def("ask",
           [](Gatherer& self, std::string bytes, std::string name,
              std::vector<std::int64_t> samples, std::optional<std::size_t> worker) {
             return Ticket{
                 self.ask({std::move(bytes), std::move(name), std::move(samples), worker})};
           })
      .def("wait_for_any",
           [](Gatherer& self, const py::list& awaited) {
             std::vector<Gatherer::Ticket> tickets;
             for (const py::handle each : awaited) tickets.push_back(each.cast<Ticket&>().ticket);
             return self.wait_for_any(tickets);
           })
      .def("work_in_hand", &Gatherer::work_in_hand)
      .def("close", &Gatherer::close);

  py::class_<Answer, std::unique_ptr<Answer, py::nodelete>>(module, "Answer")
      .def("append",
           [](Answer& self, const py::buffer& bytes, std::size_t alignment) {
             const py::buffer_info flat = bytes.request();
             if (flat.ndim != 1 || flat.strides[0] != 1)
               throw py::type_error("expected plain bytes");
             return self.append(
                 {static_cast<const char*>(flat.ptr), static_cast<std::size_t>(flat.size)},
                 alignment);
           })
      .def("set_step", &Answer::set_step);

  module.def("serve_questions", [](int socket, py::handle handler) {
    const py::gil_scoped_release unlocked;  // A data set may have threads of its own.
    serve_questions(socket, [&](std::string_view question, Answer& answer) {
      const py::gil_scoped_acquire gil;
      call_in_worker<void>(handler, py::bytes(question), &answer);
    });
  });
}

}  // namespace

void bind_gather(py::module_& module) {
  bind_gatherer(module);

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
