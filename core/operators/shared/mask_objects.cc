// Each row along the last axis becomes runs of equal labels. Runs that touch are joined, so the
// work beyond one pass over the mask grows with the objects' outlines and not with their volumes.

#include "operators/shared/mask_objects.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "base/dispatch.h"
#include "base/fail.h"

namespace feedline {
namespace {

class Runs {
 public:
  Runs(const Tensor& mask, std::int64_t background) : shape_(mask.shape()) {
    const std::int64_t width = shape_[shape_.rank() - 1];
    dispatch(mask.dtype(), [&]<typename T>(T) {
      if constexpr (std::is_integral_v<T>) {
        const auto labels = mask.values<const T>();
        for (std::size_t first = 0; first < labels.size(); first += width)
          add_row(&labels[first], width, background);
      }
    });
    for (std::size_t axis = shape_.rank() - 1, step = 1; axis-- > 0; step *= shape_[axis]) {
      for (std::size_t row = 0; row + 1 < row_starts_.size(); ++row) {
        if (row_starts_[row] < row_starts_[row + 1] && row / step % shape_[axis] > 0)
          join_rows(row - step, row);
      }
    }
  }

  std::vector<MaskObject> objects() {
    std::vector<MaskObject> found;
    std::vector<std::size_t> object_of(runs_.size());
    std::vector<std::int64_t> place(shape_.rank());
    for (std::size_t row = 0; row + 1 < row_starts_.size(); ++row) {
      for (std::size_t run = row_starts_[row]; run < row_starts_[row + 1]; ++run) {
        place.back() = runs_[run].begin;
        if (root_of(run) == run) {
          object_of[run] = found.size();
          found.push_back({runs_[run].label, {place, place}});
        }
        Region& box = found[object_of[root_of(run)]].box;
        for (std::size_t axis = 0; axis < place.size(); ++axis) {
          box.first[axis] = std::min(box.first[axis], place[axis]);
          box.end[axis] =
              std::max(box.end[axis], axis + 1 < place.size() ? place[axis] + 1 : runs_[run].end);
        }
      }
      for (std::size_t axis = place.size() - 1; axis-- > 0 && ++place[axis] == shape_[axis];)
        place[axis] = 0;
    }
    return found;
  }

 private:
  struct Run {
    std::int64_t label, begin, end;
    /// An earlier run of the same object, or itself if it is the first.
    std::size_t parent;
  };

  template <typename T>
  void add_row(const T* labels, std::int64_t width, std::int64_t background) {
    // Most rows have one label, which this tells fastest.
    const bool is_flat = std::memcmp(labels, labels + 1, (width - 1) * sizeof(T)) == 0;
    for (std::int64_t begin = 0, end = 0; begin < width; begin = end) {
      for (end = is_flat ? width : begin + 1; end < width && labels[end] == labels[begin];) ++end;
      const auto label = static_cast<std::int64_t>(labels[begin]);  // NOLINT(*-char-misuse)
      if (label != background) runs_.push_back({label, begin, end, runs_.size()});
    }
    row_starts_.push_back(runs_.size());
  }

  void join_rows(std::size_t earlier, std::size_t later) {
    std::size_t a = row_starts_[earlier], b = row_starts_[later];
    while (a < row_starts_[earlier + 1] && b < row_starts_[later + 1]) {
      const Run &one = runs_[a], &other = runs_[b];
      if (one.label == other.label && one.begin < other.end && other.begin < one.end) {
        const auto [first, second] = std::minmax({root_of(a), root_of(b)});
        runs_[second].parent = first;
      }
      ++(one.end < other.end ? a : b);
    }
  }

  std::size_t root_of(std::size_t run) {
    while (runs_[run].parent != run) run = runs_[run].parent = runs_[runs_[run].parent].parent;
    return run;
  }

  const Shape& shape_;
  std::vector<Run> runs_;
  std::vector<std::size_t> row_starts_ = {0};
};

}  // namespace

std::vector<MaskObject> find_objects(const Tensor& mask, std::int64_t background) {
  if (is_real(mask.dtype()) || mask.shape().rank() == 0) {
    fail("a mask must be an array of integers, not {} of shape {}", name_of(mask.dtype()),
         to_string(mask.shape()));
  }
  return Runs(mask, background).objects();
}

}  // namespace feedline
