#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/fail.h"
#include "operators/shared/image_stack.h"

namespace feedline {
namespace {

class GridMask final : public Operator {
 public:
  explicit GridMask(const Arguments& arguments)
      : tile_(arguments.parameter("tile")),
        ratio_(arguments.parameter("ratio")),
        angle_(arguments.parameter("angle")),
        x_(arguments.parameter("shift_x")),
        y_(arguments.parameter("shift_y")) {}

  void run(Sample& sample) const override {
    const ImageStack source(sample.input(0));
    const ImageStack target = source.allocate(sample, source.dtype(), source.size());
    const double tile = tile_.scalar(sample), angle = angle_.scalar(sample),
                 ratio = ratio_.scalar(sample);
    const double x = x_.scalar(sample), y = y_.scalar(sample);
    if (!(tile >= 1) || !std::isfinite(angle + x + y)) {
      fail<ErrorKind::kValue>("`tile` must be at least 1, and the angle and the shifts finite");
    }
    const auto cos = static_cast<float>(std::cos(angle) / tile),
               sin = static_cast<float>(std::sin(angle) / tile);
    const auto shift_x = static_cast<float>(std::fmod(x / tile, 1)),
               shift_y = static_cast<float>(std::fmod(y / tile, 1));
    const auto is_dark = [share = static_cast<float>(ratio)](float tiles) {
      const float part = tiles - static_cast<float>(static_cast<int>(tiles));
      return part + static_cast<float>(part < 0) < share;
    };
    const auto [width, height] = source.size().extent;
    std::vector<std::uint8_t> is_masked(width);
    for (int i = 0; i < source.count(); ++i) copy(source[i], target[i]);
    for (int row = 0; row < height; ++row) {
      const float u = -shift_x - row * sin, v = -shift_y + row * cos;
      for (int i = 0; i < width; ++i)
        is_masked[i] =
            static_cast<int>(is_dark(u + i * cos)) & static_cast<int>(is_dark(v + i * sin));
      for (auto begin = std::ranges::find(is_masked, 1); begin != is_masked.end();) {
        const auto end = std::find(begin, is_masked.end(), 0);
        const image::Rect run{static_cast<int>(begin - is_masked.begin()), row,
                              static_cast<int>(end - begin), 1};
        for (int i = 0; i < target.count(); ++i) fill(target[i].cropped(run), 0);
        begin = std::find(end, is_masked.end(), 1);
      }
    }
  }

 private:
  Parameter tile_, ratio_, angle_, x_, y_;
};

const Registration kGridMask({
    .name = "grid_mask",
    .doc = "Blacks out a grid of squares.",
    .arguments = {{.name = "tile",
                   .type = ArgumentType::kInt,
                   .doc = "The pixels from one square to the next.",
                   .default_value = 100,
                   .per_sample = true},
                  {.name = "ratio",
                   .type = ArgumentType::kFloat,
                   .doc = "A square's side, as a share of that.",
                   .default_value = 0.5,
                   .per_sample = true},
                  {.name = "angle",
                   .type = ArgumentType::kFloat,
                   .doc = "Turns the grid about the origin, in radians.",
                   .default_value = 0.0,
                   .per_sample = true},
                  {.name = "shift_x",
                   .type = ArgumentType::kFloat,
                   .doc = "Then moves it across, in pixels.",
                   .default_value = 0.0,
                   .per_sample = true},
                  {.name = "shift_y",
                   .type = ArgumentType::kFloat,
                   .doc = "Then moves it down, in pixels.",
                   .default_value = 0.0,
                   .per_sample = true}},
    .create = make<GridMask>,
});

}  // namespace
}  // namespace feedline
