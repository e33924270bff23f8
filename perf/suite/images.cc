// Decoding and resampling, each on its own and then fused.

#include <benchmark/benchmark.h>

#include <cstring>
#include <memory>

#include "fixtures/photographs.h"
#include "image/decoder.h"
#include "image/plan.h"
#include "suite/case.h"

namespace feedline::perf {
namespace {

using image::Extent;
using image::View;
using Jpeg = std::vector<std::uint8_t>;

constexpr Extent kPhotograph{500, 375};
/// Of about the mean area of a random resized crop.
constexpr image::Rect kWindow{90, 60, 320, 256};
constexpr Extent kResult{224, 224};

/// After the start-of-image marker, and the comment's own marker and length.
constexpr std::size_t kCommentOffset = 6;

/// One in 4:4:4 and one in 4:2:0, each opening with a comment of 8 bytes.
std::vector<Jpeg> commented_jpegs() {
  const fixtures::Picture picture = fixtures::paint(kPhotograph.width, kPhotograph.height, 3, 1);
  std::vector<Jpeg> jpegs;
  for (const int subsample : {1, 2}) {
    Jpeg jpeg = encode_jpeg(picture, {.subsample_x = subsample, .subsample_y = subsample});
    jpeg.insert(jpeg.begin() + 2, {0xFF, 0xFE, 0, 10, 0, 0, 0, 0, 0, 0, 0, 0});
    jpegs.push_back(std::move(jpeg));
  }
  return jpegs;
}

enum class Sight : std::uint8_t { kFirst, kSeenBefore };

/// The decoder remembers a file by its content, so a new comment makes it a new file.
Step decoding(Sight sight, image::Rect region) {
  return [=, jpegs = commented_jpegs()]() mutable {
    static std::uint64_t serial = 0;
    for (Jpeg& jpeg : jpegs) {
      if (sight == Sight::kFirst) std::memcpy(&jpeg[kCommentOffset], &++serial, sizeof serial);
      image::Decoder decoder(jpeg, {});
      benchmark::DoNotOptimize(decoder.read(region));
    }
    return std::ssize(jpegs);
  };
}

void resize_window(image::Plan& plan) {
  plan.crop(kWindow);
  plan.resize({.length = kWindow.width, .size = kResult.width},
              {.length = kWindow.height, .size = kResult.height}, DType::kUInt8);
}

/// To bytes, HWC.
void render_resized(image::Plan plan, std::byte* result) {
  resize_window(plan);
  plan.render(View::interleaved(result, DType::kUInt8, kResult, 3));
}

/// Also mirrored and normalised, to floats, CHW.
void render_fused(image::Plan plan, std::byte* result) {
  static const std::vector<image::Normalization> normalizations(3, {.mean = 125, .scale = 0.02F});
  resize_window(plan);
  plan.flip(true, false);
  plan.render(View::planar(result, DType::kFloat32, kResult, 3), normalizations);
}

std::vector<std::byte> room_for_result() {
  return std::vector<std::byte>(kResult.area() * 3 * sizeof(float));
}

Step from_pixels(void (*render)(image::Plan, std::byte*)) {
  return [render, picture = fixtures::paint(kPhotograph.width, kPhotograph.height, 3, 1),
          result = room_for_result()]() mutable {
    auto* pixels = reinterpret_cast<std::byte*>(picture.pixels.data());
    render(image::Plan(View::interleaved(pixels, DType::kUInt8, kPhotograph, 3)), result.data());
    return 1;
  };
}

Step fused_from_jpeg() {
  return [jpegs = commented_jpegs(), result = room_for_result()]() mutable {
    for (const Jpeg& jpeg : jpegs) {
      render_fused(image::Plan(std::make_unique<image::Decoder>(jpeg, image::DecodeOptions{})),
                   result.data());
    }
    return std::ssize(jpegs);
  };
}

}  // namespace

std::vector<Case> image_cases() {
  constexpr image::Rect kWhole{0, 0, kPhotograph.width, kPhotograph.height};
  return {
      {"decode/first_sight", [] { return decoding(Sight::kFirst, kWindow); }},
      {"decode/seen_before", [] { return decoding(Sight::kSeenBefore, kWindow); }},
      {"decode/whole", [=] { return decoding(Sight::kFirst, kWhole); }},
      {"resample", [] { return from_pixels(render_resized); }},
      {"fused/from_pixels", [] { return from_pixels(render_fused); }},
      {"fused/from_jpeg", fused_from_jpeg},
  };
}

}  // namespace feedline::perf
