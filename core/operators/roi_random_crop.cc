#include <algorithm>

#include "base/fail.h"
#include "operators/shared/elements.h"
#include "operators/shared/regions.h"

namespace feedline {
namespace {

class RoiRandomCrop final : public Operator {
 public:
  explicit RoiRandomCrop(const Arguments& arguments)
      : window_(arguments.parameter("crop_shape")),
        start_(arguments.parameter("roi_start")),
        end_(arguments.parameter("roi_end")),
        size_(arguments.parameter("roi_shape")),
        bounds_(arguments.parameter("in_shape")) {
    if (end_.present() == size_.present())
      fail<ErrorKind::kValue>("give either `roi_end` or `roi_shape`");
    if (bounds_.present() && arguments.num_inputs() > 0)
      fail<ErrorKind::kValue>("give either `in_shape` or an input");
  }

  void run(Sample& sample) const override {
    const Shape window = shape_of(window_.list(sample));
    const std::vector<double> start = start_.list(sample),
                              other = (end_.present() ? end_ : size_).list(sample);
    const bool is_bounded = bounds_.present() || sample.num_inputs() > 0;
    const Shape bounds = !is_bounded         ? window
                         : bounds_.present() ? shape_of(bounds_.list(sample))
                                             : sample.input(0).shape();
    const std::size_t rank = window.rank();
    if (start.size() != rank || other.size() != rank || bounds.rank() != rank) {
      fail<ErrorKind::kValue>("the region and the input must have the {} axes of `crop_shape`",
                              rank);
    }
    const auto anchor =
        sample.allocate(0, DType::kInt64, {static_cast<std::int64_t>(rank)}).values<std::int64_t>();
    Random random = sample.random();
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const std::int64_t first = checked_coordinate(start[axis]);
      const std::int64_t end = checked_coordinate(other[axis]) + (end_.present() ? 0 : first);
      if (end < first ||
          (is_bounded && (first < 0 || end > bounds[axis] || window[axis] > bounds[axis]))) {
        fail_sample(
            "along axis {}, the region from {} to {} or the window of {} does not fit in {}", axis,
            first, end, window[axis], to_string(bounds));
      }
      // The window starts with the region, ends with it, or lies between those places.
      std::int64_t low = std::min(first, end - window[axis]),
                   high = std::max(first, end - window[axis]);
      if (is_bounded) {
        low = std::max<std::int64_t>(low, 0);
        high = std::min(high, bounds[axis] - window[axis]);
      }
      anchor[axis] = low + static_cast<std::int64_t>(random.below(high - low + 1));
    }
  }

 private:
  Parameter window_, start_, end_, size_, bounds_;
};

ArgumentSchema coordinates(const char* name, const char* doc, bool is_required = false) {
  return {.name = name,
          .type = ArgumentType::kInts,
          .doc = doc,
          .required = is_required,
          .per_sample = true};
}

const Registration kRoiRandomCrop({
    .name = "roi_random_crop",
    .doc = "Draws the corner (int64) of a window that holds as much as it can of a region. With an "
           "input or `in_shape`, the window stays inside that.",
    .min_inputs = 0,
    .arguments = {coordinates("crop_shape", "The window's shape.", true),
                  coordinates("roi_start", "The region's first index along each axis.", true),
                  coordinates("roi_end", "The indices past its last."),
                  coordinates("roi_shape", "Its shape, in place of `roi_end`."),
                  coordinates("in_shape", "The shape of the data.")},
    .random = true,
    .create = make<RoiRandomCrop>,
});

}  // namespace
}  // namespace feedline
