#pragma once

#include <string_view>

#include "operators/shared/pending_image.h"
#include "operators/shared/regions.h"

namespace feedline {

/// The ways to specify a region, which `slice` and `decoders.image_slice` share.
class Slicing {
 public:
  static ArgumentList arguments();

  explicit Slicing(const Arguments& arguments);

  /// Returns this sample's region of a tensor with the given shape and layout.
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
  /// An argument such as `start`, together with its relative form `rel_start`.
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
