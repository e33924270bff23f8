#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "feedline/pipeline.h"
#include "feedline/source.h"
#include "feedline/tensor.h"

namespace feedline::python {

namespace py = pybind11;

void bind_tensors(py::module_& module);
void bind_graph(py::module_& module);
void bind_sources(py::module_& module);
void bind_pipeline(py::module_& module);
void bind_iterators(py::module_& module);

/// For messages, which quote file names that need not be UTF-8.
py::str text_of(std::string_view message);

/// Python arrays seen as samples. It keeps their memory alive, and needs the GIL.
class Samples {
 public:
  void add_sample(py::handle sample);
  /// A sequence of samples, or one array to be split along its first axis.
  void add_batch(py::handle batch);

  const std::vector<TensorView>& views() const { return views_; }

 private:
  TensorView view_of(py::handle object);

  std::vector<py::object> owners_;
  std::vector<TensorView> views_;
};

/// A Python object that C++ refers to but does not keep alive. The garbage collector cannot see
/// through C++, so a strong reference to a pipeline's own method would make the pipeline immortal.
/// Copying and destroying it need no GIL.
class WeakObject {
 public:
  explicit WeakObject(py::handle object);
  /// Requires the GIL.
  py::object get() const;

 private:
  std::shared_ptr<py::weakref> reference_;
};

/// Calls `method` of a `_callbacks.Callback`. False if it raised StopIteration.
bool call_back(const WeakObject& callback, const char* method);

/// Hooks::around_wait: drops the GIL, then lets Python handle signals.
void wait_without_gil(const std::function<void()>& wait);

}  // namespace feedline::python
