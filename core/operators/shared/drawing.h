#pragma once

#include "base/dispatch.h"
#include "base/saturate.h"
#include "engine/graph/operator.h"
#include "operators/shared/arguments.h"

namespace feedline {

/// What the random number generators have in common: the shape and type of their output.
class Drawing {
 public:
  static ArgumentList arguments(DType default_dtype);

  explicit Drawing(const Arguments& arguments);

  DType dtype() const { return dtype_; }

  /// Fills output 0 with what `draw(random)` returns, converted to the output's type.
  template <typename Draw>
  void fill(Sample& sample, const Draw& draw) const {
    const Tensor& output = sample.allocate(0, dtype_, shape(sample));
    Random random = sample.random();
    dispatch(dtype_, [&]<typename T>(T) {
      for (T& value : std::span(reinterpret_cast<T*>(output.data()), output.shape().elements())) {
        value = saturate<T>(draw(random));
      }
    });
  }

 private:
  Shape shape(const Sample& sample) const;

  Parameter shape_;
  DType dtype_;
};

}  // namespace feedline
