#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/graph/operator.h"
#include "image/plan.h"
#include "operators/shared/arguments.h"

namespace feedline {

/// What the operators that resize have in common: the choice of filter and of type.
class Resizing {
 public:
  /// The stretch of one axis that is shown, in pixels of the input.
  struct Stretch {
    double start;
    double length;
  };

  static ArgumentList arguments();
  static std::vector<std::string> hints();

  explicit Resizing(const Arguments& arguments);

  /// Throws Error for an image with no pixels, which nothing can be made from.
  static image::Extent input_extent(const image::Plan& plan);
  void apply(image::Plan& plan, Stretch x, Stretch y, image::Extent size) const;

 private:
  Interpolation shrinking_;
  Interpolation enlarging_;
  bool antialias_;
  std::optional<DType> dtype_;
};

}  // namespace feedline
