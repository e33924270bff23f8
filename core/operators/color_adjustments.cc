// One class implements seven operators, each of which exposes a subset of the same adjustments.

#include <cmath>
#include <memory>
#include <optional>

#include "base/dispatch.h"
#include "base/fail.h"
#include "operators/shared/arguments.h"
#include "operators/shared/image_stack.h"

namespace feedline {
namespace {

double mid_grey(DType dtype) { return is_integer(dtype) ? (image::white_of(dtype) + 1) / 2 : 0.5; }

/// An adjustment that the operator does not expose is an absent Parameter.
struct Adjustments {
  Parameter hue, saturation, brightness, brightness_shift, contrast, contrast_center;
};

class AdjustColor final : public Operator {
 public:
  AdjustColor(Adjustments adjustments, std::optional<DType> dtype)
      : given_(std::move(adjustments)), dtype_(dtype) {}

  Fusion fuses() const override { return {.takes = true, .gives = true}; }

  void run(Sample& sample) const override {
    edit_images(sample, [this, &sample](image::Plan& plan) { adjust(plan, sample); });
  }

 private:
  void adjust(image::Plan& plan, const Sample& sample) const {
    const auto value = [&](const Parameter& parameter, double otherwise) {
      return parameter.present() ? parameter.scalar(sample) : otherwise;
    };
    image::ColorStep step{.dtype = dtype_.value_or(plan.dtype())};
    if (given_.hue.present() || given_.saturation.present()) {
      if (plan.channels() != 3) {
        fail_sample("hue and saturation need an image of 3 channels, got {}; decode it as RGB",
                    plan.channels());
      }
      step.mix = image::chroma_matrix(value(given_.hue, 0), value(given_.saturation, 1));
    }
    const double brightness = value(given_.brightness, 1);
    const double contrast = value(given_.contrast, 1);
    // DALI's color_twist takes any integers for bytes.
    const bool is_twist = given_.hue.present() && is_integer(plan.dtype());
    const double centre =
        value(given_.contrast_center, mid_grey(is_twist ? DType::kUInt8 : plan.dtype()));
    step.scale = static_cast<float>(brightness * contrast);
    step.offset =
        static_cast<float>(value(given_.brightness_shift, 0) * image::white_of(step.dtype) +
                           brightness * centre * (1 - contrast));
    plan.recolor(step);
  }

  Adjustments given_;
  std::optional<DType> dtype_;
};

struct Option {
  ArgumentSchema schema;
  Parameter Adjustments::*field;
};

Option option(const char* name, Parameter Adjustments::*field, Value neutral, const char* doc) {
  return {{.name = name,
           .type = ArgumentType::kFloat,
           .doc = doc,
           .default_value = std::move(neutral),
           .per_sample = true},
          field};
}

const Option kHue = option("hue", &Adjustments::hue, 0.0, "Turns the hue, in degrees.");
const Option kSaturation =
    option("saturation", &Adjustments::saturation, 1.0, "Multiplies the saturation: 0 gives grey.");
const Option kValue = option("value", &Adjustments::brightness, 1.0, "Multiplies every channel.");
const Option kBrightness =
    option("brightness", &Adjustments::brightness, 1.0, "Multiplies every channel: 0 gives black.");
const Option kShift =
    option("brightness_shift", &Adjustments::brightness_shift, 0.0,
           "Is added last, as a fraction of the result type's largest value, or of 1 for a float.");
const Option kContrast = option("contrast", &Adjustments::contrast, 1.0,
                                "Multiplies the distance from grey: 0 gives a flat image.");
const Option kCenter = option("contrast_center", &Adjustments::contrast_center, {},
                              "The level that contrast leaves alone. The default is half the input "
                              "type's positive range: 128 for uint8, and 0.5 for a float.");

const ArgumentSchema kInputsType = dtype_argument(std::nullopt);
const ArgumentSchema kBytes{.name = "dtype",
                            .type = ArgumentType::kDType,
                            .doc = "The type of the result, whatever the input's.",
                            .default_value = DType::kUInt8};

template <const ArgumentSchema& kDType, const Option&... kOptions>
Schema schema(const char* name, const char* doc) {
  return {.name = name,
          .doc = doc,
          .arguments = {kOptions.schema..., kDType},
          .hints = {"image_type"},
          .create = [](const Arguments& arguments) -> std::unique_ptr<Operator> {
            Adjustments adjustments;
            for (const Option* one : {&kOptions...}) {
              adjustments.*one->field = arguments.parameter(one->schema.name);
            }
            std::optional<DType> dtype = given_dtype(arguments);
            if (&kDType == &kBytes) dtype = arguments.get<DType>("dtype");
            return std::make_unique<AdjustColor>(std::move(adjustments), dtype);
          }};
}

const Registration kRegistrations[] = {
    Registration(schema<kBytes, kHue, kSaturation, kValue>(
        "hsv", "Changes the hue, saturation and value of an RGB image, by a linear map in YIQ.")),
    Registration(schema<kInputsType, kHue, kSaturation, kContrast, kBrightness>(
        "color_twist",
        "Changes the hue and saturation of an RGB image as `hsv` does, then its contrast and "
        "brightness as `brightness_contrast` does, and rounds once.")),
    Registration(
        schema<kInputsType, kHue>("hue", "Changes the hue of an RGB image, as `hsv` does.")),
    Registration(schema<kInputsType, kSaturation>(
        "saturation", "Changes the saturation of an RGB image, as `hsv` does.")),
    Registration(schema<kInputsType, kBrightness, kShift, kContrast, kCenter>(
        "brightness_contrast",
        "Computes `brightness * (center + contrast * (pixel - center)) + shift` for an image.")),
    Registration(schema<kInputsType, kBrightness, kShift>(
        "brightness", "Computes `brightness * pixel + shift` for an image.")),
    Registration(schema<kInputsType, kContrast, kCenter>(
        "contrast", "Computes `center + contrast * (pixel - center)` for an image.")),
};

}  // namespace
}  // namespace feedline
