#pragma once

#include <optional>
#include <vector>

#include "bindings.h"

namespace feedline::python {

/// Of a NumPy array that needs no conversion. Nothing for any other object.
std::optional<TensorView> direct_view(py::handle object);

/// Python arrays seen as samples. It keeps their memory alive, and needs the GIL.
class Samples {
 public:
  /// Refuses arrays on a GPU.
  Samples() = default;
  /// Downloads arrays on a GPU: after `stream`, or with none after their own.
  explicit Samples(std::optional<Stream> stream) : downloads_(true), stream_(stream) {}

  void add_sample(py::handle sample);
  /// A sequence of samples, or one array to be split along its first axis.
  void add_batch(py::handle batch);

  const std::vector<TensorView>& views() const { return views_; }

 private:
  TensorView view_of(py::handle object);

  bool downloads_ = false;
  std::optional<Stream> stream_;
  std::vector<py::object> owners_;
  std::vector<TensorView> views_;
};

}  // namespace feedline::python
