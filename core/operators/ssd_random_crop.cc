#include <algorithm>
#include <cmath>
#include <optional>

#include "base/limits.h"
#include "operators/shared/boxes.h"
#include "operators/shared/pending_image.h"

namespace feedline {
namespace {

bool has_centre_in(const Box& box, const Box& window) {
  const float x = (box.left + box.right) / 2, y = (box.top + box.bottom) / 2;
  return window.left <= x && x <= window.right && window.top <= y && y <= window.bottom;
}

class SsdRandomCrop final : public Operator {
 public:
  explicit SsdRandomCrop(const Arguments& arguments)
      : attempts_(arguments.get<std::int64_t>("num_attempts")) {
    require_within(1, 1'000'000, attempts_, "num_attempts");
  }

  Fusion fuses() const override { return {.takes = true, .gives = true}; }

  void run(Sample& sample) const override {
    auto image = take_image(sample);
    const std::span<const float> numbers = box_coordinates(sample.input(1));
    std::vector<Box> boxes;
    for (std::size_t i = 0; i < numbers.size(); i += 4) {
      boxes.push_back({numbers[i], numbers[i + 1], numbers[i + 2], numbers[i + 3]});
    }
    const auto labels = box_labels(sample.input(2), boxes.size());
    const std::optional<Box> window = draw_window(boxes, sample.random());
    if (!window) {
      sample.forward(1, sample.input(1));
      sample.forward(2, sample.input(2));
      return give_image(sample, std::move(image));
    }
    const auto is_kept = [&](const Box& box) { return has_centre_in(box, *window); };
    const std::int64_t count = std::ranges::count_if(boxes, is_kept);
    auto kept_box = sample.allocate(1, DType::kFloat32, {count, 4}).values<float>().begin();
    auto kept_label = sample.allocate(2, DType::kInt32, {count}).values<std::int32_t>().begin();
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      if (!is_kept(boxes[i])) continue;
      const auto [left, top, right, bottom] = relative_to(boxes[i], *window);
      kept_box = std::ranges::copy(std::array{left, top, right, bottom}, kept_box).out;
      *kept_label++ = labels[i];
    }
    const auto [width, height] = image->plan.extent();
    const auto pixel = [](float share, int side) {
      return std::min<int>(std::lround(share * side), side);
    };
    const int x = pixel(window->left, width), y = pixel(window->top, height);
    image->plan.crop({x, y, pixel(window->right, width) - x, pixel(window->bottom, height) - y});
    give_image(sample, std::move(image));
  }

 private:
  /// Follows the SSD paper: each try takes one of these least overlaps, or the whole image.
  std::optional<Box> draw_window(const std::vector<Box>& boxes, Random random) const {
    constexpr std::array kLeastOverlaps = {0.F, 0.1F, 0.3F, 0.5F, 0.7F, 0.9F};
    for (;;) {
      const std::size_t option = random.below(kLeastOverlaps.size() + 1);
      if (option == kLeastOverlaps.size()) return std::nullopt;
      for (std::int64_t attempt = 0; attempt < attempts_; ++attempt) {
        const auto width = static_cast<float>(random.uniform(0.3, 1)),
                   height = static_cast<float>(random.uniform(0.3, 1));
        if (width > 2 * height || height > 2 * width) continue;
        const auto left = static_cast<float>(random.uniform(0, 1 - width)),
                   top = static_cast<float>(random.uniform(0, 1 - height));
        const Box window{left, top, left + width, top + height};
        const auto overlaps = [&](const Box& box) {
          return iou(box, window) >= kLeastOverlaps[option];
        };
        const auto is_kept = [&](const Box& box) { return has_centre_in(box, window); };
        if (std::ranges::all_of(boxes, overlaps) && std::ranges::any_of(boxes, is_kept))
          return window;
      }
    }
  }

  std::int64_t attempts_;
};

const Registration kSsdRandomCrop({
    .name = "ssd_random_crop",
    .doc = "Takes an image, its boxes (left, top, right, bottom, in fractions) and their labels. "
           "Crops "
           "as the SSD paper does, and gives the three for the boxes whose centres are kept.",
    .min_inputs = 3,
    .max_inputs = 3,
    .arguments = {{.name = "num_attempts",
                   .type = ArgumentType::kInt,
                   .doc = "How many windows to try before another least overlap is drawn.",
                   .default_value = 1}},
    .random = true,
    .count_outputs = [](const Arguments&) { return std::size_t{3}; },
    .create = make<SsdRandomCrop>,
});

}  // namespace
}  // namespace feedline
