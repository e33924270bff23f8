#include <pybind11/native_enum.h>

#include <string>
#include <utility>

#include "bindings.h"
#include "feedline/adapters.h"
#include "feedline/iterator.h"

namespace feedline::python {

void bind_iterators(py::module_& module) {
  py::native_enum<LastBatchPolicy>(module, "LastBatchPolicy", "enum.Enum")
      .value("FILL", LastBatchPolicy::kFill)
      .value("DROP", LastBatchPolicy::kDrop)
      .value("PARTIAL", LastBatchPolicy::kPartial)
      .value("MASK", LastBatchPolicy::kMask)
      .finalize();

  // Tensors by value: a reference would keep the whole step alive.
  py::class_<StepPart>(module, "StepPart")
      .def_property_readonly("outputs",
                             [](const StepPart& self) {
                               py::list outputs;
                               for (std::size_t i = 0; i < self.outputs.size(); ++i) {
                                 outputs.append(self.ragged.contains(i)
                                                    ? py::object(to_python(self.ragged_rows(i)))
                                                    : to_python(self.outputs[i]));
                               }
                               return outputs;
                             })
      .def_property_readonly("rows",
                             [](const StepPart& self) { return self.outputs[0].shape()[0]; })
      .def_property_readonly("valid", [](const StepPart& self) { return self.valid; })
      .def_property_readonly("samples", [](const StepPart& self) { return self.samples; })
      .def_readonly("pad", &StepPart::pad);

  py::class_<Steps, std::shared_ptr<Steps>>(module, "Steps")
      .def("next", &Steps::next)
      .def("reset", &Steps::reset)
      .def("set_epoch", &Steps::set_epoch)
      .def("steps", &Steps::steps)
      .def("checkpoints", &Steps::checkpoints)
      .def("restore", &Steps::restore)
      .def("batch_size", &Steps::batch_size)
      .def("shares", [](const Steps& self) -> py::object {
        const auto shares = self.shares();
        return shares ? py::object(py::make_tuple(shares->shortest, shares->longest)) : py::none();
      });

  struct CheckpointHold {
    std::shared_ptr<const void> hold;
  };
  const py::class_<CheckpointHold> hold_class(module, "CheckpointHold");

  py::class_<Iterator, Steps, std::shared_ptr<Iterator>>(module, "Iterator")
      .def(py::init([](std::vector<std::shared_ptr<Pipeline>> pipelines, std::int64_t size,
                       std::string reader_name, LastBatchPolicy policy, bool last_batch_padded,
                       bool auto_reset, bool trim, bool prepare_first_batch,
                       std::set<std::size_t> ragged) {
             return std::make_shared<Iterator>(
                 std::move(pipelines),
                 IteratorOptions{size, std::move(reader_name), policy, last_batch_padded,
                                 auto_reset, trim, prepare_first_batch, std::move(ragged)});
           }),
           py::arg("pipelines"), py::kw_only(), py::arg("size"), py::arg("reader_name"),
           py::arg("policy"), py::arg("last_batch_padded"), py::arg("auto_reset"), py::arg("trim"),
           py::arg("prepare_first_batch"), py::arg("ragged"))
      .def("epoch", &Iterator::epoch)
      .def("size", &Iterator::size)
      .def("counter", &Iterator::counter)
      .def("hold_checkpoints",
           [](Iterator& self) { return CheckpointHold{self.hold_checkpoints()}; });

  module.def("double_buffered", &double_buffered);
  module.def("without_padding", &without_padding);
  module.def("rate_matched", &rate_matched);
  module.def("synthetic", &synthetic);
}

}  // namespace feedline::python
