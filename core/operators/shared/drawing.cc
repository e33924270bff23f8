#include "operators/shared/drawing.h"

#include <cstdint>
#include <vector>

#include "base/fail.h"

namespace feedline {

ArgumentList Drawing::arguments(DType default_dtype) {
  return {
      {.name = "shape",
       .type = ArgumentType::kInts,
       .doc = "The shape of each sample. The default is the input's, or with no input a scalar.",
       .per_sample = true},
      {.name = "dtype",
       .type = ArgumentType::kDType,
       .doc = "The type of the result.",
       .default_value = default_dtype},
  };
}

Drawing::Drawing(const Arguments& arguments)
    : shape_(arguments.parameter("shape")), dtype_(arguments.get<DType>("dtype")) {
  if (shape_.present() && arguments.num_inputs() > 0) {
    fail<ErrorKind::kValue>("give either `shape` or an input to take the shape from, not both");
  }
}

Shape Drawing::shape(const Sample& sample) const {
  if (sample.num_inputs() > 0) return sample.input(0).shape();
  if (!shape_.present()) return {};
  std::vector<std::int64_t> extents;
  for (const double extent : shape_.list(sample)) extents.push_back(saturate<std::int64_t>(extent));
  return Shape(extents);
}

}  // namespace feedline
