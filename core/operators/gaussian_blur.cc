#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "base/fail.h"
#include "operators/shared/arguments.h"
#include "operators/shared/image_stack.h"
#include "operators/shared/pending_image.h"

namespace feedline {
namespace {

constexpr int kWidestWindow = 8191;

/// Returns the kernel's weights. An argument that is zero is derived from the other.
std::vector<float> gaussian(double sigma, double window) {
  if (!(sigma >= 0) || (sigma == 0 && window == 0)) {
    fail<ErrorKind::kValue>("give a positive `sigma` or `window_size`, got {} and {}", sigma,
                            window);
  }
  if (window == 0) window = 2 * std::ceil(3 * static_cast<float>(sigma)) + 1;
  if (std::fmod(window, 2) != 1 || window > kWidestWindow) {
    fail<ErrorKind::kValue>("the window's size must be odd and from 1 to {}, got {}", kWidestWindow,
                            window);
  }
  const int radius = static_cast<int>(window / 2);
  if (sigma == 0) sigma = (radius - 1) * 0.3 + 0.8;
  return image::gaussian_kernel(sigma, radius);
}

class GaussianBlur final : public Operator {
 public:
  explicit GaussianBlur(const Arguments& arguments)
      : sigma_(arguments.parameter("sigma")),
        window_(arguments.parameter("window_size")),
        dtype_(given_dtype(arguments)) {}

  Fusion fuses() const override { return {.takes = true}; }

  void run(Sample& sample) const override {
    const auto image = take_single_image(sample);
    if (!image) return blur_stack(ImageStack(sample.input(0)), sample);
    const image::View source = image->plan.flatten();
    const DType dtype = own_type_or_float(dtype_, source.dtype);
    const auto [z, y, x] = taps_for({.extent = source.extent}, false, sample);
    const auto target =
        allocate_image(sample, dtype, source.extent, source.channels, image->planar);
    if (image->shape().elements() != 0) image::resample({source, x, y, dtype, {}, target});
  }

 private:
  /// Along the depth, the height and the width.
  std::array<image::Taps, 3> taps_for(const ImageStack::Size& size, bool has_depth,
                                      const Sample& sample) const {
    const Sides sigma = spatial_sides("sigma", sigma_.list(sample), has_depth);
    const Sides window = spatial_sides("window_size", window_.list(sample), has_depth, 1);
    return {{{gaussian(sigma.depth, window.depth), size.depth},
             {gaussian(sigma.height, window.height), size.extent.height},
             {gaussian(sigma.width, window.width), size.extent.width}}};
  }

  void blur_stack(const ImageStack& source, Sample& sample) const {
    const ImageStack target =
        source.allocate(sample, own_type_or_float(dtype_, source.dtype()), source.size());
    const auto taps = taps_for(source.size(), source.has_depth(), sample);
    const auto blur = [&](const image::View& from, const image::View& to) {
      image::resample({from, taps[2], taps[1], to.dtype, {}, to});
    };
    if (source.has_depth()) return filter_volume(source, taps[0], target, blur);
    for (int i = 0; i < source.count(); ++i) blur(source[i], target[i]);
  }

  Parameter sigma_, window_;
  std::optional<DType> dtype_;
};

const Registration kGaussianBlur({
    .name = "gaussian_blur",
    .doc = "Blurs an image, each frame of a sequence, or a volume, reflecting it at its edges. "
           "Give `sigma`, `window_size` or both. A volume's have the depth first.",
    .arguments = {{.name = "sigma",
                   .type = ArgumentType::kFloats,
                   .doc = "The standard deviation in pixels: [vertical, horizontal], or one for "
                          "both. Zero means 0.3 times the window's radius, plus 0.5.",
                   .default_value = std::vector{0.0},
                   .per_sample = true},
                  {.name = "window_size",
                   .type = ArgumentType::kInts,
                   .doc = "The kernel's odd [height, width], or one for both. Zero means a radius "
                          "of 3 sigma, rounded up.",
                   .default_value = std::vector<std::int64_t>{0},
                   .per_sample = true},
                  {.name = "dtype",
                   .type = ArgumentType::kDType,
                   .doc = "The type of the result: the input's, which is the default, or FLOAT."}},
    .create = make<GaussianBlur>,
});

}  // namespace
}  // namespace feedline
