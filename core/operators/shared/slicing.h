#pragma once

#include <string_view>

#include "operators/shared/pending_image.h"
#include "operators/shared/regions.h"

namespace feedline {

/// What the operators that slice have in common: the ways to give a region.
class Slicing {
 public:
  static ArgumentList arguments();

  explicit Slicing(const Arguments& arguments);

  /// This sample's region, of a tensor of this shape and layout.
  Region region(const Shape& shape, std::string_view layout, const Sample& sample) const;

  /// Throws Error, with `advice`, unless the region is inside the shape.
  static void check_inside(const Region& region, const Shape& shape, std::string_view advice);
  /// Crops the image if the region is inside it and keeps its channels, and says whether it did.
  static bool crop(PendingImage& image, const Region& region);

 private:
  /// One number for each axis, or none if it was not given.
  struct Coordinates {
    std::vector<double> values;
    bool relative = false;
  };
  /// An argument, and its twin in fractions of the input.
  struct Bound {
    Bound(const Arguments& arguments, const std::string& name);

    bool present() const { return absolute.present() || relative.present(); }
    Coordinates read(const Sample& sample) const;

    Parameter absolute, relative;
  };

  RegionAxes axes_;
  Bound start_, end_, size_;
  bool normalized_anchor_, normalized_shape_;
};

}  // namespace feedline
