#include <cstdint>
#include <vector>

#include "base/fail.h"
#include "operators/shared/pending_image.h"
#include "operators/shared/random_window.h"
#include "operators/shared/resizing.h"

namespace feedline {
namespace {

image::Extent size_from(const Arguments& arguments) {
  const auto& size = arguments.get<std::vector<std::int64_t>>("size");
  const auto [height, width] = height_and_width("size", {size.begin(), size.end()});
  if (height < 1 || width < 1) {
    fail<ErrorKind::kValue>("`size` must be positive, got [{}, {}]", height, width);
  }
  return checked_extent(width, height);
}

class RandomResizedCrop final : public Operator {
 public:
  explicit RandomResizedCrop(const Arguments& arguments)
      : window_(arguments), resizing_(arguments), size_(size_from(arguments)) {}

  Fusion fuses() const override { return {.takes = true, .gives = true}; }

  void run(Sample& sample) const override {
    auto image = take_image(sample);
    const image::Rect window = window_.draw(Resizing::input_extent(image->plan), sample.random());
    resizing_.apply(image->plan, {1.0 * window.x, 1.0 * window.width},
                    {1.0 * window.y, 1.0 * window.height}, size_);
    give_image(sample, std::move(image));
  }

 private:
  RandomWindow window_;
  Resizing resizing_;
  image::Extent size_;
};

const Registration kRandomResizedCrop({
    .name = "random_resized_crop",
    .doc = "Resizes a window of random size and place to a fixed size. At the window's edges the "
           "filter reads the pixels around it.",
    .arguments = joined({
        {{.name = "size",
          .type = ArgumentType::kInts,
          .doc = "The result's [height, width], or one number for a square.",
          .required = true}},
        RandomWindow::arguments(),
        Resizing::arguments(),
    }),
    .hints = Resizing::hints(),
    .random = true,
    .create = make<RandomResizedCrop>,
});

}  // namespace
}  // namespace feedline
