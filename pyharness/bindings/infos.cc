// SampleInfo and BatchInfo, on Python's own API: one is made and read for every sample, and as
// pybind11 classes they cost several times as much as the call that they are passed to.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "bindings.h"

// After Python.h.
#include <structmember.h>

namespace feedline::python {
namespace {

/// A Python class of `N` integers.
template <std::size_t N>
class InfoClass {
 public:
  using Values = std::array<std::int64_t, N>;

  /// The strings must be literals.
  static void define(py::module_& module, const char* name, const char* doc,
                     const std::array<const char*, N>& fields) {
    static std::array<PyMemberDef, N + 2> members{};
    for (std::size_t i = 0; i < N; ++i) {
      const auto offset =
          static_cast<py::ssize_t>(offsetof(Object, values) + sizeof(Values) / N * i);
      members[i] = {fields[i], T_LONGLONG, offset};
    }
    members[N] = {"__weaklistoffset__", T_PYSSIZET, offsetof(Object, weak_references), READONLY};
    std::array<PyType_Slot, 5> slots{{{Py_tp_doc, const_cast<char*>(doc)},
                                      {Py_tp_members, members.data()},
                                      {Py_tp_new, reinterpret_cast<void*>(PyType_GenericNew)},
                                      {Py_tp_dealloc, reinterpret_cast<void*>(destroy)}}};
    PyType_Spec spec{name, sizeof(Object), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                     slots.data()};
    type = PyType_FromSpec(&spec);
    if (!type) throw py::error_already_set();
    module.attr(type.attr("__name__")) = type;

    method("__reduce__", [](py::handle self) {
      return py::make_tuple(type, py::tuple(py::cast(values_of(self))));
    });
    method("__repr__", [fields](py::handle self) {
      std::string text = py::str(type.attr("__name__"));
      for (std::size_t i = 0; i < N; ++i) {
        text += (i == 0 ? "(" : ", ") + std::string(fields[i]) + "=" +
                std::to_string(values_of(self)[i]);
      }
      return text + ")";
    });
    define_init(fields, std::make_index_sequence<N>());
  }

  static py::object make(const Values& values) {
    Object* object = PyObject_New(Object, reinterpret_cast<PyTypeObject*>(type.ptr()));
    if (object == nullptr) throw py::error_already_set();
    object->values = values;
    object->weak_references = nullptr;
    return py::reinterpret_steal<py::object>(&object->head);
  }

 private:
  struct Object {
    PyObject head;
    Values values;
    PyObject* weak_references;
  };

  static Values& values_of(py::handle self) {
    if (PyObject_TypeCheck(self.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) == 0) {
      throw py::type_error("expected a " + std::string(py::str(type.attr("__name__"))));
    }
    return reinterpret_cast<Object*>(self.ptr())->values;
  }

  template <typename Function, typename... Extra>
  static void method(const char* name, const Function& function, const Extra&... extra) {
    type.attr(name) = py::cpp_function(function, py::name(name), py::is_method(type), extra...);
  }

  template <std::size_t... I>
  static void define_init(const std::array<const char*, N>& fields, std::index_sequence<I...>) {
    // Under another name, as pybind11 would take "__init__" for one of its own constructors.
    type.attr("__init__") = py::cpp_function(
        [](py::handle self, std::tuple_element_t<I, Values>... values) {
          values_of(self) = {values...};
        },
        py::name("init"), py::is_method(type), py::arg(fields[I])...);
  }

  static void destroy(PyObject* self) {
    PyTypeObject* own_type = Py_TYPE(self);
    if (reinterpret_cast<Object*>(self)->weak_references != nullptr) PyObject_ClearWeakRefs(self);
    own_type->tp_free(self);
    Py_DECREF(own_type);
  }

  static inline py::handle type;
};

}  // namespace

py::object to_python(const SampleInfo& info) {
  return InfoClass<4>::make({info.idx_in_epoch, info.idx_in_batch, info.iteration, info.epoch_idx});
}

py::object to_python(const BatchInfo& info) {
  return InfoClass<2>::make({info.iteration, info.epoch_idx});
}

void bind_infos(py::module_& module) {
  InfoClass<4>::define(module, "feedline._core.SampleInfo",
                       "Which sample a per-sample source is asked for.",
                       {"idx_in_epoch", "idx_in_batch", "iteration", "epoch_idx"});
  InfoClass<2>::define(module, "feedline._core.BatchInfo",
                       "Which batch a per-batch source is asked for.", {"iteration", "epoch_idx"});
}

}  // namespace feedline::python
