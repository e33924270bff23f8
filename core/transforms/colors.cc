// The steps that change pixels where they are.

#include <algorithm>

#include "base/fail.h"
#include "image/planes/tones.h"
#include "transforms/amount.h"

namespace feedline::transforms {
namespace {

using image::View;

StepKind toning(std::string_view name, void (*kernel)(const View&, double)) {
  return {name, [kernel](const Json& step) -> Step {
            return [kernel, amount = Amount(step.at("amount"))](Canvas& canvas) {
              kernel(canvas.planes(), amount.draw(canvas.random));
            };
          }};
}

StepKind toning(std::string_view name, void (*kernel)(const View&)) {
  return {name, [kernel](const Json& /*step*/) -> Step {
            return [kernel](Canvas& canvas) { kernel(canvas.planes()); };
          }};
}

const StepKind kTonings[] = {
    toning("brightness", image::scale_brightness),
    toning("contrast", image::scale_contrast),
    toning("saturation", image::scale_saturation),
    toning("sharpness", image::scale_sharpness),
    toning("hue", image::turn_hue),
    toning("posterize", image::posterize),
    toning("solarize", image::solarize),
    toning("lift_shadows", image::lift_shadows),
    toning("stretch_contrast", image::stretch_contrast),
    toning("equalize", image::equalize),
    toning("invert", [](const View& planes) { image::solarize(planes, 0); }),
};

const StepKind kGrey("grey", [](const Json& step) -> Step {
  return [channels = step.at("channels") == 1 ? 1 : 3](Canvas& canvas) {
    canvas.redraw(canvas.extent(), channels, image::to_grey);
  };
});

const StepKind kBlur("blur", [](const Json& step) -> Step {
  const Range sigma(step, "sigma");
  if (sigma.low == 0) fail("`sigma` must be above 0");
  return [window = size_in(step), sigma](Canvas& canvas) {
    const image::Extent extent = canvas.extent();
    if (window.width / 2 >= extent.width || window.height / 2 >= extent.height) {
      fail_sample<ErrorKind::kValue>("the image is {}x{}, too small for a blur of {}x{}",
                                     extent.width, extent.height, window.width, window.height);
    }
    const double drawn = canvas.random.uniform(sigma.low, sigma.high);
    // Weights beyond five deviations are under a millionth, and a narrower window is faster.
    const auto taps = [&](int size, int inputs) {
      const int radius = static_cast<int>(std::min((size - 1) / 2.0, 5 * drawn + 1));
      return image::Taps(image::gaussian_kernel(drawn, radius), inputs);
    };
    const image::Taps x = taps(window.width, extent.width), y = taps(window.height, extent.height);
    canvas.redraw(extent, canvas.channels(), [&](const View& before, const View& after) {
      for (int c = 0; c < before.channels; ++c) {
        image::resample(
            {before.with_channels(c, 1), x, y, DType::kUInt8, {}, after.with_channels(c, 1)});
      }
    });
  };
});

}  // namespace
}  // namespace feedline::transforms
