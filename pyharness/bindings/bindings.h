#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "feedline/gpu.h"
#include "feedline/pipeline.h"
#include "feedline/source.h"
#include "feedline/tensor.h"

namespace feedline::python {

namespace py = pybind11;

void bind_enums(py::module_& module);
void bind_tensors(py::module_& module);
void bind_order(py::module_& module);
void bind_graph(py::module_& module);
void bind_sources(py::module_& module);
void bind_infos(py::module_& module);
void bind_pipeline(py::module_& module);
void bind_iterators(py::module_& module);
void bind_gather(py::module_& module);
void bind_transform(py::module_& module);
void bind_scan(py::module_& module);

/// Of a `workers.Launcher`, which the caller keeps alive.
std::shared_ptr<Launcher> launcher_from(py::handle launcher);
/// In a worker: throws the WorkerError from which the parent rebuilds `error`.
[[noreturn]] void throw_to_parent(const py::error_already_set& error);

/// For messages, which quote file names that need not be UTF-8.
py::str text_of(std::string_view message);

/// Python tells tensors on a GPU from the others by their class.
struct GpuTensor : Tensor {};
struct GpuBatch : Batch {};

/// A TensorCPU or a TensorGPU, and a TensorListCPU or a TensorListGPU, by where the memory is.
py::object to_python(const Tensor& tensor);
py::object to_python(Batch batch);
py::object to_python(const SampleInfo& info);
py::object to_python(const BatchInfo& info);

template <typename T>
py::list to_python(std::vector<T> items) {
  py::list list;
  for (T& item : items) list.append(to_python(std::move(item)));
  return list;
}

py::dtype numpy_type(DType dtype);
/// Of a dense row-major array whose last axis has the stride `item`.
std::vector<std::int64_t> strides_of(const Shape& shape, std::int64_t item);
/// From None, an integer or a library's stream.
Stream stream_from(py::handle stream);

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

/// Calls `method` of a `callbacks.Callback`. False if it raised StopIteration.
bool call_back(const WeakObject& callback, const char* method);

/// Hooks::around_wait: drops the GIL, then lets Python handle signals.
void wait_without_gil(const std::function<void()>& wait);

template <typename Function>
auto without_gil(const Function& function) {
  std::optional<decltype(function())> result;
  wait_without_gil([&] { result.emplace(function()); });
  return std::move(result).value();  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace feedline::python
