#include <algorithm>
#include <vector>

#include "base/fail.h"
#include "operators/shared/arguments.h"
#include "operators/shared/pending_image.h"

namespace feedline {
namespace {

class Paste final : public Operator {
 public:
  explicit Paste(const Arguments& arguments)
      : ratio_(arguments.parameter("ratio")),
        x_(arguments.parameter("paste_x")),
        y_(arguments.parameter("paste_y")),
        min_size_(arguments.parameter("min_canvas_size")),
        fill_(arguments.get<std::vector<double>>("fill_value")) {}

  Fusion fuses() const override { return {.takes = true}; }

  void run(Sample& sample) const override {
    const auto image = take_image(sample);
    image::Plan& plan = image->plan;
    const auto [width, height] = plan.extent();
    // Use single precision, to match the bounding boxes that go with the image.
    const auto ratio = static_cast<float>(ratio_.scalar(sample));
    if (!(ratio >= 1)) fail<ErrorKind::kValue>("`ratio` must be at least 1, got {}", ratio);
    const double least = min_size_.scalar(sample);
    // Single precision may round a side of over 2^24 down, and the image must still fit.
    const auto side = [&](int own) { return std::max<double>({ratio * own, least, 1.0 * own}); };
    const image::Extent size = checked_extent(side(width), side(height));
    const image::Rect place{offset(x_.scalar(sample), size.width - width),
                            offset(y_.scalar(sample), size.height - height), width, height};
    const auto canvas = allocate_image(sample, plan.dtype(), size, plan.channels(), image->planar);
    paint(canvas);
    plan.render(canvas.cropped(place));
  }

 private:
  static int offset(double position, int slack) {
    if (!(0 <= position && position <= 1)) {
      fail<ErrorKind::kValue>("`paste_x` and `paste_y` must be from 0 to 1, got {}", position);
    }
    return std::min(static_cast<int>(static_cast<float>(position) * slack), slack);
  }

  /// Fills one row and then copies it, which is many times faster than filling channel by channel.
  void paint(const image::View& canvas) const {
    image::Scratch scratch;
    image::View row = scratch.image({canvas.extent.width, 1}, canvas.channels, canvas.dtype);
    for (int c = 0; c < row.channels; ++c) {
      fill(row.with_channels(c, 1), for_channel("fill_value", fill_, c, row.channels));
    }
    row.extent = canvas.extent;
    row.row_stride = 0;
    copy(row, canvas);
  }

  Parameter ratio_, x_, y_, min_size_;
  std::vector<double> fill_;
};

const Registration kPaste({
    .name = "paste",
    .doc = "Places an image on a larger canvas of one colour.",
    .arguments = {{.name = "ratio",
                   .type = ArgumentType::kFloat,
                   .doc = "The canvas's sides over the image's: at least 1.",
                   .required = true,
                   .per_sample = true},
                  {.name = "paste_x",
                   .type = ArgumentType::kFloat,
                   .doc = "Where the image lies, from 0 at the left edge to 1 at the right.",
                   .default_value = 0.5,
                   .per_sample = true},
                  {.name = "paste_y",
                   .type = ArgumentType::kFloat,
                   .doc = "Where the image lies, from 0 at the top edge to 1 at the bottom.",
                   .default_value = 0.5,
                   .per_sample = true},
                  {.name = "min_canvas_size",
                   .type = ArgumentType::kFloat,
                   .doc = "The least height and width of the canvas.",
                   .default_value = 0.0,
                   .per_sample = true},
                  {.name = "fill_value",
                   .type = ArgumentType::kFloats,
                   .doc = "The canvas's colour: one value, or one for each channel.",
                   .required = true}},
    .hints = {"n_channels"},
    .create = make<Paste>,
});

}  // namespace
}  // namespace feedline
