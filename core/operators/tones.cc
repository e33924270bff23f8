// `equalize`, and the changes of tone that auto_aug shares with feedline.compile.

#include "image/planes/tones.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/fail.h"
#include "base/saturate.h"
#include "operators/shared/image_stack.h"

namespace feedline {
namespace {

struct Tone {
  std::string_view name;
  void (*kernel)(const image::View& planes, double amount);
  /// Whether it works on interleaved channels too.
  bool takes_pixels = false;
};

constexpr std::array kTones = {
    Tone{"equalize", [](const image::View& planes, double) { image::spread_levels(planes); }, true},
    Tone{"stretch_contrast",
         [](const image::View& planes, double) { image::stretch_contrast(planes); }},
    Tone{"contrast", image::scale_contrast},
    Tone{"sharpness", image::scale_sharpness},
    Tone{"solarize", image::solarize, true},
    Tone{"lift_shadows", image::lift_shadows, true},
    Tone{"mask_bits",
         [](const image::View& planes, double mask) {
           image::posterize(planes, std::popcount(saturate<std::uint8_t>(mask)));
         },
         true},
};

class ChangeTone final : public Operator {
 public:
  ChangeTone(std::string_view name, Parameter amount)
      : tone_(std::ranges::find(kTones, name, &Tone::name)), amount_(std::move(amount)) {
    if (tone_ == kTones.end()) fail<ErrorKind::kValue>("there is no tone `{}`", name);
  }

  void run(Sample& sample) const override {
    const ImageStack source(sample.input(0));
    const auto [frames, depth, extent, channels] = source.size();
    if (source.dtype() != DType::kUInt8)
      fail("expected uint8 images, got {}", name_of(source.dtype()));
    if (tone_->name == "contrast" && channels != 1 && channels != 3) {
      fail_sample("expected 1 or 3 channels, got {}", channels);
    }
    const double amount = amount_.present() ? amount_.scalar(sample) : 0;
    if (!(std::abs(amount) <= 1 << 23))
      fail<ErrorKind::kValue>("the magnitude {} is out of range", amount);
    const ImageStack target = source.allocate(sample, DType::kUInt8, source.size());
    image::Scratch scratch;
    for (int i = 0; i < source.count(); ++i) {
      const bool is_in_place = tone_->takes_pixels && image::kLevelsTogether % channels == 0 &&
                               target[i].has_packed_rows() &&
                               target[i].row_stride == target[i].pixel_stride * extent.width;
      const image::View planes = is_in_place ? target[i] : scratch.planes(extent, channels);
      image::Plan(source[i]).render(planes);
      tone_->kernel(planes, amount);
      if (!is_in_place) copy(planes, target[i]);
    }
  }

 private:
  const Tone* tone_;
  Parameter amount_;
};

const Registration kTone({
    .name = "_tone",
    .doc = "One of auto_aug's changes to uint8 images.",
    .arguments = {{.name = "kind",
                   .type = ArgumentType::kString,
                   .doc = "Which change to make.",
                   .required = true},
                  {.name = "amount",
                   .type = ArgumentType::kFloat,
                   .doc = "Its strength, if it takes one.",
                   .per_sample = true}},
    .create = [](const Arguments& arguments) -> std::unique_ptr<Operator> {
      return std::make_unique<ChangeTone>(arguments.get<std::string>("kind"),
                                          arguments.parameter("amount"));
    },
});

const Registration kEqualize({
    .name = "equalize",
    .doc = "Flattens the histogram of each channel of a uint8 image, as OpenCV does.",
    .aliases = {"experimental.equalize"},
    .create = [](const Arguments&) -> std::unique_ptr<Operator> {
      return std::make_unique<ChangeTone>("equalize", Parameter());
    },
});

}  // namespace
}  // namespace feedline
