#pragma once

#include <string_view>

#include "operators/shared/pending_image.h"
#include "operators/shared/regions.h"

namespace feedline {

/// The ways to specify a region, which `slice` and `decoders.image_slice` share.
class Slicing {
 public:
  static ArgumentList arguments();
  /// Those of `readers.numpy`, whose names have "roi_".
  static ArgumentList reader_arguments();

  explicit Slicing(const Arguments& arguments);
  static Slicing of_reader(const Arguments& arguments);

  bool has_bounds() const { return start_.present() || end_.present() || size_.present(); }

  /// Returns this sample's region of a tensor with the given shape and layout.
  Region region(const Shape& shape, std::string_view layout, const Sample& sample) const;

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

  Slicing(const Arguments& arguments, RegionAxes axes, const std::string& prefix);

  RegionAxes axes_;
  Bound start_, end_, size_;
  bool normalized_anchor_ = false, normalized_shape_ = false;
};

}  // namespace feedline
