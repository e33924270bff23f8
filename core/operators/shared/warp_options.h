#pragma once

#include "base/fail.h"
#include "image/warping.h"
#include "operators/shared/arguments.h"

// The arguments that `rotate` and `warp_affine` share.
namespace feedline {

inline ArgumentList warp_arguments() {
  return {{.name = "fill_value",
           .type = ArgumentType::kFloat,
           .doc = "What surrounds the image. Without it, the image's edge is repeated."},
          {.name = "interp_type",
           .type = ArgumentType::kInterpolation,
           .doc = "INTERP_LINEAR or INTERP_NN.",
           .default_value = Interpolation::kLinear},
          dtype_argument(std::nullopt, /*alias=*/"output_dtype")};
}

inline image::Warping warping_of(const Arguments& arguments) {
  const auto filter = arguments.get<Interpolation>("interp_type");
  if (filter != Interpolation::kNearest && filter != Interpolation::kLinear) {
    fail<ErrorKind::kValue>("`interp_type` must be INTERP_NN or INTERP_LINEAR");
  }
  image::Warping warping{.nearest = filter == Interpolation::kNearest};
  if (arguments.has("fill_value"))
    warping.surround = static_cast<float>(arguments.get<double>("fill_value"));
  return warping;
}

}  // namespace feedline
