// noise.gaussian, noise.salt_and_pepper and noise.shot.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/fail.h"
#include "base/saturate.h"
#include "operators/shared/elements.h"

namespace feedline {
namespace {

/// SplitMix64, started from a sample's stream. An image needs far more draws than any other use.
class Speckle {
 public:
  explicit Speckle(Random random) : state_(random.bits()) {}

  /// In (0, 1).
  double uniform() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return (static_cast<double>(static_cast<std::int64_t>(mixed >> 12)) + 0.5) * 0x1p-52;
  }

  /// Box and Muller's transform, which gives two at a time.
  float normal() {
    if (has_spare_ = !has_spare_; !has_spare_) return spare_;
    const float radius = std::sqrt(-2 * std::log(static_cast<float>(uniform())));
    const auto angle = static_cast<float>(2 * std::numbers::pi * uniform());
    spare_ = radius * std::sin(angle);
    return radius * std::cos(angle);
  }

  double poisson(double mean) {
    constexpr double kLeastForRejection = 30;
    if (mean >= kLeastForRejection) return std::isfinite(mean) ? poisson_by_rejection(mean) : mean;
    double count = 0, chance = std::exp(-mean);
    for (double left = uniform() - chance; left > 0 && chance > 0; left -= chance)
      chance *= mean / ++count;
    return count;
  }

 private:
  /// Hörmann's transformed rejection (1993).
  double poisson_by_rejection(double mean) {
    const double b = 0.931 + 2.53 * std::sqrt(mean), a = -0.059 + 0.02483 * b;
    for (;;) {
      const double u = uniform() - 0.5, v = uniform(), margin = 0.5 - std::abs(u);
      const double count = std::floor((2 * a / margin + b) * u + mean + 0.43);
      if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
      if (count < 0) continue;
      const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
      int sign = 0;  // std::lgamma would write it to a global.
      if (std::log(height) <= count * std::log(mean) - mean - lgamma_r(count + 1, &sign))
        return count;
    }
  }

  std::uint64_t state_;
  float spare_ = 0;
  bool has_spare_ = false;
};

/// Makes output 0 of what `disturb(value, speckle)` gives for each element.
template <typename Disturb>
void disturb_each(Sample& sample, const Disturb& disturb) {
  const Tensor& input = sample.input(0);
  const Tensor& output = sample.allocate(0, input.dtype(), input.shape(), input.layout());
  Speckle speckle(sample.random());
  dispatch(input.dtype(), [&]<typename T>(T) {
    const auto* from = reinterpret_cast<const T*>(input.data());
    auto* to = reinterpret_cast<T*>(output.data());
    for (std::size_t i = 0, count = input.shape().elements(); i < count; ++i) {
      to[i] = saturate<T>(disturb(saturate<double>(from[i]), speckle));
    }
  });
}

ArgumentSchema amount(const char* name, Value usual, const char* doc) {
  return {.name = name,
          .type = ArgumentType::kFloat,
          .doc = doc,
          .default_value = std::move(usual),
          .per_sample = true};
}

class GaussianNoise final : public Operator {
 public:
  explicit GaussianNoise(const Arguments& arguments)
      : mean_(arguments.parameter("mean")), stddev_(arguments.parameter("stddev")) {}

  void run(Sample& sample) const override {
    const double mean = mean_.scalar(sample), stddev = stddev_.scalar(sample);
    if (!(stddev >= 0)) fail<ErrorKind::kValue>("`stddev` must not be negative, got {}", stddev);
    disturb_each(sample, [=](double value, Speckle& speckle) {
      return value + mean + stddev * speckle.normal();
    });
  }

 private:
  Parameter mean_, stddev_;
};

const Registration kGaussianNoise({
    .name = "noise.gaussian",
    .doc = "Adds normal noise to each element.",
    .arguments = {amount("mean", 0.0, "The noise's mean."),
                  amount("stddev", 1.0, "The noise's standard deviation.")},
    .random = true,
    .create = make<GaussianNoise>,
});

class ShotNoise final : public Operator {
 public:
  explicit ShotNoise(const Arguments& arguments) : factor_(arguments.parameter("factor")) {}

  void run(Sample& sample) const override {
    const double factor = factor_.scalar(sample);
    disturb_each(sample, [=](double value, Speckle& speckle) {
      return factor == 0 ? value : speckle.poisson(std::max(0.0, value / factor)) * factor;
    });
  }

 private:
  Parameter factor_;
};

const Registration kShotNoise({
    .name = "noise.shot",
    .doc =
        "Replaces each element by `poisson(element / factor) * factor`, as counting photons would.",
    .arguments = {amount("factor", 12.0, "What one photon adds. 0 changes nothing.")},
    .random = true,
    .create = make<ShotNoise>,
});

class SaltAndPepper final : public Operator {
 public:
  explicit SaltAndPepper(const Arguments& arguments)
      : chance_(arguments.parameter("prob")),
        salt_share_(arguments.parameter("salt_vs_pepper")),
        salt_(arguments.parameter("salt_val")),
        pepper_(arguments.parameter("pepper_val")),
        per_channel_(arguments.get<bool>("per_channel")) {}

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    const Shape& shape = input.shape();
    const Tensor& output = sample.allocate(0, input.dtype(), shape, input.layout());
    std::copy_n(input.data(), input.bytes(), output.data());
    const double chance = chance_.scalar(sample), share = salt_share_.scalar(sample);
    if (!(0 <= chance && chance <= 1 && 0 <= share && share <= 1)) {
      fail<ErrorKind::kValue>("`prob` and `salt_vs_pepper` must be from 0 to 1, got {} and {}",
                              chance, share);
    }
    if (chance == 0 || input.bytes() == 0) return;
    const std::size_t axis = input.layout().empty() ? shape.rank() - 1 : input.layout().find('C');
    const std::size_t channels = per_channel_ || axis >= shape.rank() ? 1 : shape[axis];
    std::size_t plane = 1;
    for (std::size_t i = axis + 1; channels > 1 && i < shape.rank(); ++i) plane *= shape[i];

    const double extreme = is_real(input.dtype()) ? 1 : std::numeric_limits<double>::infinity();
    const double salt = salt_.present() ? salt_.scalar(sample) : extreme;
    const double pepper = pepper_.present()               ? pepper_.scalar(sample)
                          : input.dtype() == DType::kBool ? 0
                                                          : -extreme;
    Speckle speckle(sample.random());
    // The gaps between the pixels that are hit are geometric, so the others cost nothing.
    const auto gap = [&, scale = 1 / std::log1p(-chance)] {
      return std::floor(std::log(speckle.uniform()) * scale);
    };
    dispatch(input.dtype(), [&]<typename T>(T) {
      const std::array levels = {saturate<T>(pepper), saturate<T>(salt)};
      const std::size_t pixels = shape.elements() / channels;
      for (std::size_t pixel = 0;; ++pixel) {
        const double passed = gap();
        if (!(passed < pixels - pixel)) break;
        pixel += static_cast<std::size_t>(passed);
        T* first =
            reinterpret_cast<T*>(output.data()) + pixel / plane * plane * channels + pixel % plane;
        const T level = levels[speckle.uniform() < share];
        for (std::size_t c = 0; c < channels; ++c) first[c * plane] = level;
      }
    });
  }

 private:
  Parameter chance_, salt_share_, salt_, pepper_;
  bool per_channel_;
};

const Registration kSaltAndPepper({
    .name = "noise.salt_and_pepper",
    .doc = "Sets random pixels to the brightest or the darkest value.",
    .arguments =
        {amount("prob", 0.05, "The chance that a pixel is hit."),
         amount("salt_vs_pepper", 0.5, "The share of those that become salt."),
         amount("salt_val", {}, "By default the type's largest value, or 1 for a float."),
         amount("pepper_val", {}, "By default the type's least value, or -1 for a float."),
         {.name = "per_channel",
          .type = ArgumentType::kBool,
          .doc =
              "Whether each channel is hit by itself. Without a layout, the last axis is channels.",
          .default_value = false}},
    .random = true,
    .create = make<SaltAndPepper>,
});

}  // namespace
}  // namespace feedline
