#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/graph/operator.h"
#include "image/plan.h"
#include "operators/shared/arguments.h"

namespace feedline {

/// The filter and type arguments that `resize` and `random_resized_crop` share.
class Resizing {
 public:
  /// The part of one axis that the result shows, in pixels of the input.
  struct Span {
    double start;
    double length;
  };

  static ArgumentList arguments();
  static std::vector<std::string> hints();

  explicit Resizing(const Arguments& arguments);

  /// Returns the plan's extent. Throws BadSample if the image is empty.
  static image::Extent input_extent(const image::Plan& plan);
  void apply(image::Plan& plan, Span x, Span y, image::Extent size) const;
  image::Resampling along(Span span, int pixels) const;
  DType dtype_for(DType input) const { return own_type_or_float(dtype_, input); }

 private:
  Interpolation shrinking_;
  Interpolation enlarging_;
  bool antialias_;
  std::optional<DType> dtype_;
};

}  // namespace feedline
