#include <algorithm>
#include <cmath>
#include <vector>

#include "base/fail.h"
#include "operators/shared/regions.h"

namespace feedline {
namespace {

class Erase final : public Operator {
 public:
  explicit Erase(const Arguments& arguments)
      : axes_(arguments),
        anchors_(arguments.parameter("anchor")),
        shapes_(arguments.parameter("shape")),
        fill_(arguments.parameter("fill_value")),
        relative_anchor_(is_relative(arguments, "normalized_anchor")),
        relative_shape_(is_relative(arguments, "normalized_shape")),
        centered_(arguments.get<bool>("centered_anchor")) {}

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    const Shape& shape = input.shape();
    const std::vector<std::size_t> axes = axes_.in(shape.rank(), input.layout(), sample);
    const std::vector<double> anchors = anchors_.list(sample), sizes = shapes_.list(sample);
    if (axes.empty() || anchors.size() != sizes.size() || anchors.size() % axes.size() != 0) {
      fail<ErrorKind::kValue>(
          "`anchor` and `shape` each need {} numbers for every region, got {} and {}", axes.size(),
          anchors.size(), sizes.size());
    }
    const Tensor& output = sample.allocate(0, input.dtype(), shape, input.layout());
    std::copy_n(input.data(), input.bytes(), output.data());
    for (std::size_t next = 0; next < anchors.size();) {
      Region region = Region::whole(shape);
      for (const std::size_t axis : axes) {
        // Single precision makes borderline values round as they do in DALI.
        const float size = static_cast<float>(sizes[next]) * (relative_shape_ ? shape[axis] : 1);
        float first = static_cast<float>(anchors[next++]) * (relative_anchor_ ? shape[axis] : 1);
        if (centered_) first -= size / 2;
        region.first[axis] = checked_coordinate(std::trunc(first));
        region.end[axis] = checked_coordinate(std::trunc(first + size));
      }
      fill_region(output, region.clipped_to(shape), "fill_value", fill_.list(sample));
    }
  }

 private:
  static bool is_relative(const Arguments& arguments, std::string_view name) {
    if (arguments.has("normalized") && arguments.has(name)) {
      fail<ErrorKind::kValue>("give either `normalized` or `{}`", name);
    }
    return arguments.get<bool>("normalized") || arguments.get<bool>(name);
  }

  RegionAxes axes_;
  Parameter anchors_, shapes_, fill_;
  bool relative_anchor_, relative_shape_, centered_;
};

ArgumentSchema flag(const char* name, const char* doc) {
  return {.name = name, .type = ArgumentType::kBool, .doc = doc, .default_value = false};
}

const Registration kErase({
    .name = "erase",
    .doc = "Fills regions of a tensor. What reaches outside it is left out.",
    .arguments = joined({
        {{.name = "anchor",
          .type = ArgumentType::kFloats,
          .doc = "Where each region starts along each of the axes, one region after another.",
          .default_value = std::vector<double>{},
          .per_sample = true},
         {.name = "shape",
          .type = ArgumentType::kFloats,
          .doc = "The regions' extents, in the same order.",
          .default_value = std::vector<double>{},
          .per_sample = true},
         {.name = "fill_value",
          .type = ArgumentType::kFloats,
          .doc = "What the regions hold: one value, or one for each channel.",
          .default_value = std::vector{0.0},
          .per_sample = true},
         flag("centered_anchor", "Whether an anchor is its region's centre."),
         flag("normalized_anchor", "Whether `anchor` is in fractions of the input's extents."),
         flag("normalized_shape", "Whether `shape` is in fractions of the input's extents."),
         flag("normalized", "Sets both `normalized_anchor` and `normalized_shape`.")},
        RegionAxes::arguments("HW"),
    }),
    .create = make<Erase>,
});

}  // namespace
}  // namespace feedline
