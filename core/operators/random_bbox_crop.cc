#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "operators/shared/arguments.h"
#include "operators/shared/boxes.h"

namespace feedline {
namespace {

using Floats = std::vector<double>;
using Pair = std::array<double, 2>;

/// Where DALI would search for ever, this many tries end in an error.
constexpr std::int64_t kMostTries = 1'000'000;

Pair range_of(const Arguments& arguments, std::string_view name) {
  const auto& ends = arguments.get<Floats>(name);
  if (ends.size() != 2 || !(0 <= ends[0] && ends[0] <= ends[1] && std::isnormal(ends[1]))) {
    fail<ErrorKind::kValue>("`{}` must be [low, high] with 0 <= low <= high, got [{}]", name,
                            fmt::join(ends, ", "));
  }
  return {ends[0], ends[1]};
}

/// The order and meaning of a box's four numbers.
class BoxLayout {
 public:
  explicit BoxLayout(const Arguments& arguments) {
    std::string letters = arguments.get<std::string>("bbox_layout");
    if (!letters.empty() && arguments.has("ltrb")) fail("give `bbox_layout` or `ltrb`, not both");
    if (letters.empty()) letters = arguments.get<bool>("ltrb") ? "xyXY" : "xyWH";
    sizes_ = letters.find('W') != std::string::npos;
    const std::string_view wanted = sizes_ ? "xyWH" : "xyXY";
    if (!std::ranges::is_permutation(letters, wanted)) {
      fail<ErrorKind::kValue>(R"(`bbox_layout` must be "xyXY" or "xyWH" in some order, got {:?})",
                              letters);
    }
    for (std::size_t i = 0; i < 4; ++i) at_[i] = letters.find(wanted[i]);
  }

  Box read(const float* row) const {
    const float x = row[at_[0]], y = row[at_[1]];
    return {x, y, row[at_[2]] + (sizes_ ? x : 0), row[at_[3]] + (sizes_ ? y : 0)};
  }

  void write(const Box& box, float* row) const {
    row[at_[0]] = box.left;
    row[at_[1]] = box.top;
    row[at_[2]] = sizes_ ? box.width() : box.right;
    row[at_[3]] = sizes_ ? box.height() : box.bottom;
  }

 private:
  std::array<std::size_t, 4> at_{};
  bool sizes_;
};

/// In pixels if its shape is fixed, and as shares of the image otherwise.
struct Window {
  Pair anchor{0, 0}, shape{1, 1};
  /// What the whole image measures in the same unit.
  Pair whole{1, 1};

  Box relative() const {
    const auto share = [&](double at, int axis) { return static_cast<float>(at / whole[axis]); };
    return {share(anchor[0], 0), share(anchor[1], 1), share(anchor[0] + shape[0], 0),
            share(anchor[1] + shape[1], 1)};
  }
};

/// Draws windows, with no regard to boxes.
class Windows {
 public:
  explicit Windows(const Arguments& arguments)
      : scaling_(range_of(arguments, "scaling")),
        aspect_ratio_(range_of(arguments, "aspect_ratio")),
        crop_shape_(arguments.parameter("crop_shape")),
        input_shape_(arguments.parameter("input_shape")),
        height_first_(choice(arguments, "shape_layout", {"", "WH", "HW"}) == 2) {
    if (!crop_shape_.present()) return;
    if (!input_shape_.present()) fail("`crop_shape` needs `input_shape`");
    if (arguments.has("scaling") || arguments.has("aspect_ratio")) {
      fail("`crop_shape` cannot be combined with `scaling` or `aspect_ratio`");
    }
  }

  /// Nothing if the shape that was drawn misses the aspect ratio.
  std::optional<Window> draw(const Sample& sample, Random& random) const {
    const bool fixed = crop_shape_.present();
    const auto shape = fixed ? extent(crop_shape_, sample) : draw_shape(sample, random);
    if (!shape) return std::nullopt;
    Window window{.shape = *shape};
    if (fixed) window.whole = extent(input_shape_, sample);
    for (const int axis : {0, 1}) {
      // Negative for a window larger than the image, which then lies within the window.
      const double slack = window.whole[axis] - window.shape[axis];
      window.anchor[axis] =
          fixed
              ? std::min(slack, 0.0) + random.below(static_cast<std::uint64_t>(std::abs(slack)) + 1)
              : random.uniform() * slack;
    }
    return window;
  }

 private:
  Pair extent(const Parameter& shape, const Sample& sample) const {
    const Floats sides = shape.list(sample);
    if (sides.size() != 2 || !(sides[0] >= 1 && sides[1] >= 1 && sides[0] * sides[1] < 0x1p62)) {
      fail("`crop_shape` and `input_shape` must be two positive lengths, got [{}]",
           fmt::join(sides, ", "));
    }
    return height_first_ ? Pair{sides[1], sides[0]} : Pair{sides[0], sides[1]};
  }

  std::optional<Pair> draw_shape(const Sample& sample, Random& random) const {
    const Pair image = input_shape_.present() ? extent(input_shape_, sample) : Pair{1, 1};
    const auto [low, high] = aspect_ratio_;
    const Pair shares{random.uniform(scaling_[0], scaling_[1]),
                      random.uniform(scaling_[0], scaling_[1])};
    const double width = shares[0] * image[0], height = shares[1] * image[1];
    if (low == high) {  // No draw would hit it, so only the longer side is kept.
      const double longer = std::max(width, height);
      return Pair{longer * std::min(low, 1.0) / image[0], longer / std::max(low, 1.0) / image[1]};
    }
    if (low * height <= width && width <= high * height) return shares;
    return std::nullopt;
  }

  Pair scaling_, aspect_ratio_;
  Parameter crop_shape_, input_shape_;
  bool height_first_;
};

float share_inside(const Box& box, const Box& window) {
  return box.area() > 0 ? shared_area(box, window) / box.area() : 0;
}

/// A box as shares of the window, cut to it.
Box seen_through(const Box& box, const Box& window) {
  const auto x = [&](float at) {
    return std::clamp((at - window.left) / window.width(), 0.F, 1.F);
  };
  const auto y = [&](float at) {
    return std::clamp((at - window.top) / window.height(), 0.F, 1.F);
  };
  return {x(box.left), y(box.top), x(box.right), y(box.bottom)};
}

class RandomBBoxCrop final : public Operator {
 public:
  explicit RandomBBoxCrop(const Arguments& arguments)
      : layout_(arguments),
        windows_(arguments),
        thresholds_(arguments.get<Floats>("thresholds")),
        attempts_(arguments.get<std::int64_t>("num_attempts")),
        total_attempts_(arguments.get<std::int64_t>("total_num_attempts")),
        metric_(choice(arguments, "threshold_type", {"iou", "overlap"}) == 0 ? iou : share_inside),
        all_boxes_(arguments.get<bool>("all_boxes_above_threshold")),
        allow_no_crop_(arguments.get<bool>("allow_no_crop") && !arguments.has("crop_shape")),
        gives_indices_(arguments.get<bool>("output_bbox_indices")) {
    const auto is_share = [](double value) { return 0 <= value && value <= 1; };
    if (thresholds_.empty() || !std::ranges::all_of(thresholds_, is_share)) {
      fail<ErrorKind::kValue>("`thresholds` must be numbers from 0 to 1, got [{}]",
                              fmt::join(thresholds_, ", "));
    }
    if (attempts_ < 1 || total_attempts_ == 0) {
      fail<ErrorKind::kValue>("`num_attempts` and `total_num_attempts` must be at least 1");
    }
    if (arguments.has("bbox_prune_threshold")) {
      least_inside_ = arguments.get<double>("bbox_prune_threshold");
      if (!is_share(*least_inside_)) {
        fail<ErrorKind::kValue>("`bbox_prune_threshold` must be from 0 to 1");
      }
    }
  }

  void run(Sample& sample) const override {
    const std::vector<Box> boxes = read_boxes(sample.input(0));
    const auto [window, kept] = search(sample, boxes);
    const std::int64_t count = std::ssize(kept);
    std::ranges::copy(window.anchor,
                      sample.allocate(0, DType::kFloat32, {2}).values<float>().data());
    std::ranges::copy(window.shape,
                      sample.allocate(1, DType::kFloat32, {2}).values<float>().data());
    float* rows = sample.allocate(2, DType::kFloat32, {count, 4}).values<float>().data();
    for (std::int64_t i = 0; i < count; ++i) {
      layout_.write(seen_through(boxes[kept[i]], window.relative()), rows + 4 * i);
    }
    std::size_t output = 3;
    const auto next_output = [&](const Shape& shape) {
      return sample.allocate(output++, DType::kInt32, shape).values<std::int32_t>().data();
    };
    if (sample.num_inputs() > 1) {
      const auto labels = box_labels(sample.input(1), boxes.size());
      const Shape shape = sample.input(1).shape().rank() == 2 ? Shape{count, 1} : Shape{count};
      std::ranges::transform(kept, next_output(shape), [&](std::int32_t i) { return labels[i]; });
    }
    if (gives_indices_) std::ranges::copy(kept, next_output({count}));
  }

 private:
  struct Crop {
    Window window;
    std::vector<std::int32_t> kept;
  };

  std::vector<Box> read_boxes(const Tensor& tensor) const {
    // Real annotations overshoot their image by rounding; boxes in pixels do so by far more.
    constexpr float kSlack = 0.1F;
    const auto coordinates = box_coordinates(tensor);
    std::vector<Box> boxes;
    for (std::size_t i = 0; i < coordinates.size(); i += 4) {
      const Box& box = boxes.emplace_back(layout_.read(&coordinates[i]));
      if (box.width() < 0 || box.height() < 0 || std::min(box.left, box.top) < -kSlack ||
          std::max(box.right, box.bottom) > 1 + kSlack) {
        fail(
            "box {} is [{}], which is not within 0 to 1 in this `bbox_layout`; check it against "
            "the reader's `ratio` and `ltrb`",
            i / 4, fmt::join(coordinates.subspan(i, 4), ", "));
      }
    }
    return boxes;
  }

  bool keeps(const Box& window, const Box& box) const {
    if (least_inside_) {
      const float inside = share_inside(box, window);
      return inside > 0 && inside >= static_cast<float>(*least_inside_);
    }
    const float x = 0.5F * (box.left + box.right), y = 0.5F * (box.top + box.bottom);
    return window.left <= x && x < window.right && window.top <= y && y < window.bottom;
  }

  Crop search(const Sample& sample, const std::vector<Box>& boxes) const {
    Random random = sample.random();
    Crop uncropped{.kept = std::vector<std::int32_t>(boxes.size())};
    std::iota(uncropped.kept.begin(), uncropped.kept.end(), 0);
    Crop best = uncropped;
    float best_score = -1;
    for (std::int64_t tries = 0; tries < (total_attempts_ > 0 ? total_attempts_ : kMostTries);) {
      const std::size_t option = random.below(thresholds_.size() + (allow_no_crop_ ? 1 : 0));
      if (option == thresholds_.size()) return uncropped;
      for (std::int64_t attempt = 0; attempt < attempts_; ++attempt, ++tries) {
        const auto drawn = windows_.draw(sample, random);
        if (!drawn) continue;
        Crop crop{*drawn};
        if (boxes.empty()) return crop;
        const Box window = crop.window.relative();
        float score = all_boxes_ ? 1 : 0;
        for (std::int32_t i = 0; i < std::ssize(boxes); ++i) {
          const float overlap = metric_(boxes[i], window);
          score = all_boxes_ ? std::min(score, overlap) : std::max(score, overlap);
          if (keeps(window, boxes[i])) crop.kept.push_back(i);
        }
        if (score >= static_cast<float>(thresholds_[option]) && !crop.kept.empty()) return crop;
        if (score > best_score) {
          best_score = score;
          best = std::move(crop);
        }
      }
    }
    if (total_attempts_ > 0) return best;
    fail(
        "none of {} windows met `aspect_ratio` and `thresholds` and kept a box; widen them, or set "
        "`allow_no_crop` or `total_num_attempts`",
        kMostTries);
  }

  BoxLayout layout_;
  Windows windows_;
  Floats thresholds_;
  std::int64_t attempts_, total_attempts_;
  float (*metric_)(const Box&, const Box&);
  std::optional<double> least_inside_;
  bool all_boxes_, allow_no_crop_, gives_indices_;
};

const Registration kRandomBBoxCrop({
    .name = "random_bbox_crop",
    .doc = "Draws a window that overlaps an image's boxes, as SSD does. Takes boxes with "
           "coordinates from 0 to 1 and, optionally, labels. Gives the window's anchor (x, y) and "
           "shape (width, height) for `slice`, the boxes that it keeps, cut and relative to it, "
           "and their labels.",
    .max_inputs = 2,
    .arguments =
        {{.name = "thresholds",
          .type = ArgumentType::kFloats,
          .doc = "The least overlap of window and boxes. One is drawn for each round of attempts.",
          .default_value = Floats{0}},
         {.name = "threshold_type",
          .type = ArgumentType::kString,
          .doc = R"("iou", or "overlap" for the share of a box that is inside the window.)",
          .default_value = std::string("iou")},
         {.name = "all_boxes_above_threshold",
          .type = ArgumentType::kBool,
          .doc = "Whether every box must reach the threshold, or just one.",
          .default_value = true},
         {.name = "allow_no_crop",
          .type = ArgumentType::kBool,
          .doc = "Make the whole image one more choice beside the thresholds, unless there is a "
                 "`crop_shape`.",
          .default_value = true},
         {.name = "num_attempts",
          .type = ArgumentType::kInt,
          .doc = "How many windows to try before drawing another threshold.",
          .default_value = std::int64_t{1}},
         {.name = "total_num_attempts",
          .type = ArgumentType::kInt,
          .doc = "If positive, settle for the best window once the rounds have tried this many.",
          .default_value = std::int64_t{-1}},
         {.name = "scaling",
          .type = ArgumentType::kFloats,
          .doc = "The least and the greatest share of the image's side that the window's takes.",
          .default_value = Floats{1, 1}},
         {.name = "aspect_ratio",
          .type = ArgumentType::kFloats,
          .doc = "The least and the greatest ratio of the window's width to its height: in pixels "
                 "with `input_shape`, and otherwise relative to the image's own.",
          .default_value = Floats{1, 1}},
         {.name = "crop_shape",
          .type = ArgumentType::kInts,
          .doc = "A fixed shape for the window. Its anchor and shape are then given in pixels.",
          .per_sample = true},
         {.name = "input_shape",
          .type = ArgumentType::kInts,
          .doc = "The image's shape in pixels.",
          .per_sample = true},
         {.name = "shape_layout",
          .type = ArgumentType::kString,
          .doc = R"(The order of `crop_shape` and `input_shape`: "WH", the default, or "HW".)",
          .default_value = std::string()},
         {.name = "bbox_layout",
          .type = ArgumentType::kString,
          .doc = R"("xyXY" (corners), the default, or "xyWH" (corner and size), in any order.)",
          .default_value = std::string()},
         {.name = "ltrb",
          .type = ArgumentType::kBool,
          .doc = R"(The older way to choose `bbox_layout`: "xyXY" if true, "xyWH" if false.)",
          .default_value = true},
         {.name = "bbox_prune_threshold",
          .type = ArgumentType::kFloat,
          .doc = "Keep the boxes with at least this share inside the window, instead of those "
                 "whose centre is inside."},
         {.name = "output_bbox_indices",
          .type = ArgumentType::kBool,
          .doc = "Give the kept boxes' positions in the input as a last output.",
          .default_value = false}},
    .random = true,
    .count_outputs = [](const Arguments& arguments) -> std::size_t {
      return 2 + arguments.num_inputs() + (arguments.get<bool>("output_bbox_indices") ? 1 : 0);
    },
    .create = make<RandomBBoxCrop>,
});

}  // namespace
}  // namespace feedline
