#include "feedline/graph.h"

#include <string>
#include <utility>

#include "bindings.h"
#include "feedline/schema.h"

namespace feedline::python {
namespace {

/// Keeps a Table from being taken for a list.
struct WholeTable {
  Table columns;
};

bool is_enum(py::handle object, const char* name) {
  return py::isinstance(object, py::module_::import("feedline._core").attr(name));
}

/// From the few types that `graph.plain_value` leaves. The schema does the rest of the converting.
Value value_from(py::handle object) {
  if (object.is_none()) return {};
  if (py::isinstance<Node>(object)) return object.cast<Node>();
  if (py::isinstance<Order>(object)) return object.cast<Order>();
  if (py::isinstance<WholeTable>(object)) return object.cast<WholeTable>().columns;
  if (py::isinstance<BatchFunction>(object)) return object.cast<BatchFunction>();
  if (py::isinstance<Tensor>(object)) return object.cast<Tensor>();
  if (is_enum(object, "DALIDataType")) return object.cast<DType>();
  if (is_enum(object, "DALIImageType")) return object.cast<ColorSpace>();
  if (is_enum(object, "DALIInterpType")) return object.cast<Interpolation>();
  if (py::isinstance<py::bool_>(object)) return object.cast<bool>();
  if (py::isinstance<py::int_>(object)) return object.cast<std::int64_t>();
  if (py::isinstance<py::float_>(object)) return object.cast<double>();
  if (py::isinstance<py::bytes>(object)) return object.cast<std::string>();
  const auto list = object.cast<py::list>();
  if (!list.empty() && is_enum(list[0], "DALIDataType")) return list.cast<std::vector<DType>>();
  if (list.empty() || py::isinstance<py::int_>(list[0])) {
    return list.cast<std::vector<std::int64_t>>();
  }
  if (py::isinstance<py::float_>(list[0])) return list.cast<std::vector<double>>();
  return list.cast<std::vector<std::string>>();
}

}  // namespace

void bind_graph(py::module_& module) {
  py::class_<Node>(module, "Node")
      .def_property_readonly("name", &Node::name)
      .def_property_readonly("on_gpu", &Node::on_gpu)
      .def("gpu", &Node::gpu)
      .def("cpu", &Node::cpu);

  py::class_<TableColumn>(module, "TableColumn")
      .def(py::init<std::string, Tensor, std::optional<Tensor>>());
  py::class_<WholeTable>(module, "Table").def(py::init<Table>());
  module.attr("TEXT_LAYOUT") = kTextLayout;

  py::class_<ArgumentSchema>(module, "ArgumentSchema")
      .def_readonly("name", &ArgumentSchema::name)
      .def_property_readonly("type", [](const ArgumentSchema& self) { return name_of(self.type); })
      .def_readonly("doc", &ArgumentSchema::doc)
      .def_readonly("default", &ArgumentSchema::default_value)
      .def_readonly("required", &ArgumentSchema::required)
      .def_readonly("per_sample", &ArgumentSchema::per_sample)
      .def_readonly("alias", &ArgumentSchema::alias)
      .def_readonly("locates", &ArgumentSchema::locates);

  py::class_<Schema>(module, "Schema")
      .def_readonly("name", &Schema::name)
      .def_readonly("doc", &Schema::doc)
      .def_readonly("aliases", &Schema::aliases)
      .def_readonly("arguments", &Schema::arguments)
      .def_readonly("hints", &Schema::hints)
      .def_readonly("min_inputs", &Schema::min_inputs)
      .def_readonly("max_inputs", &Schema::max_inputs)
      .def_readonly("takes_readers", &Schema::takes_readers);

  module.def("schemas", &schemas, py::return_value_policy::reference);
  module.def("call_each", [](std::string_view name, std::vector<std::vector<Node>> input_sets,
                             const py::dict& given) {
    ArgumentMap arguments;
    for (const auto& [key, value] : given) arguments[key.cast<std::string>()] = value_from(value);
    return call_each(name, std::move(input_sets), arguments);
  });
}

}  // namespace feedline::python
