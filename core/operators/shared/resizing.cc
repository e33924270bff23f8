#include "operators/shared/resizing.h"

#include "base/fail.h"

namespace feedline {
namespace {

Interpolation filter_for(const Arguments& arguments, std::string_view name) {
  return arguments.get<Interpolation>(arguments.has(name) ? name : "interp_type");
}

}  // namespace

ArgumentList Resizing::arguments() {
  return {
      {.name = "interp_type",
       .type = ArgumentType::kInterpolation,
       .doc = "The filter, unless `min_filter` or `mag_filter` names another.",
       .default_value = Interpolation::kLinear},
      {.name = "min_filter",
       .type = ArgumentType::kInterpolation,
       .doc = "The filter for an axis that shrinks."},
      {.name = "mag_filter",
       .type = ArgumentType::kInterpolation,
       .doc = "The filter for an axis that grows."},
      {.name = "antialias",
       .type = ArgumentType::kBool,
       .doc = "Whether to widen the filter when shrinking, so that every input pixel counts. "
              "INTERP_NN is never widened.",
       .default_value = true},
      {.name = "dtype",
       .type = ArgumentType::kDType,
       .doc = "The type of the result: the input's, which is the default, or FLOAT."},
  };
}

std::vector<std::string> Resizing::hints() {
  return {"image_type", "minibatch_size", "temp_buffer_hint"};
}

Resizing::Resizing(const Arguments& arguments)
    : shrinking_(filter_for(arguments, "min_filter")),
      enlarging_(filter_for(arguments, "mag_filter")),
      antialias_(arguments.get<bool>("antialias")),
      dtype_(given_dtype(arguments)) {}

image::Extent Resizing::input_extent(const image::Plan& plan) {
  const image::Extent extent = plan.extent();
  if (extent.area() == 0)
    fail_sample("cannot resize an empty image of {}x{}", extent.width, extent.height);
  return extent;
}

void Resizing::apply(image::Plan& plan, Span x, Span y, image::Extent size) const {
  plan.resize(along(x, size.width), along(y, size.height), dtype_for(plan.dtype()));
}

image::Resampling Resizing::along(Span span, int pixels) const {
  return {span.start, span.length, pixels, pixels < span.length ? shrinking_ : enlarging_,
          antialias_};
}

}  // namespace feedline
