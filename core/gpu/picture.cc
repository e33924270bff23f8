#include "gpu/picture.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "base/arithmetic.h"

namespace feedline::gpu {
namespace {

using image::View;

/// One GPU thread reads all of a pixel's taps, so extreme downscaling is faster on the CPU.
constexpr std::int64_t kMostTapsOfPixel = std::int64_t{64} * 64;
/// nvJPEG's hardware decoder writes aligned rows fastest.
constexpr std::size_t kPitchAlignment = 256;
constexpr int kRgb = 3;

bool is_levels_or_floats(DType dtype) { return dtype == DType::kUInt8 || dtype == DType::kFloat32; }

bool suits_kernel(const image::Outline& outline, const image::Finish& finish) {
  return outline.source_dtype == DType::kUInt8 && is_levels_or_floats(outline.dtype) &&
         std::ranges::all_of(outline.colors, is_levels_or_floats, &image::ColorStep::dtype) &&
         (is_levels_or_floats(finish.dtype) || finish.dtype == DType::kFloat16) &&
         std::int64_t{outline.x.count} * outline.y.count <= kMostTapsOfPixel;
}

std::size_t pitch_of(image::Extent extent) {
  return round_up(std::size_t{kRgb} * extent.width, kPitchAlignment);
}

View rgb_view(std::byte* data, const JpegRegion& jpeg) {
  View view = View::interleaved(data, DType::kUInt8, jpeg.region.extent(), kRgb);
  view.row_stride = static_cast<std::ptrdiff_t>(jpeg.pitch);
  return view;
}

std::size_t bytes_of(const image::Taps& taps) {
  return (taps.first.size() + taps.weights.size()) * sizeof(std::int32_t);
}

/// If the GPU is to decode the source, sets `jpeg` and returns where the `wanted` pixels will be.
std::optional<View> decode_later(image::Decoder* decoder, const image::Rect& wanted,
                                 Staging& staging, std::optional<JpegRegion>& jpeg) {
  const image::Bytes file = decoder != nullptr ? decoder->jpeg_for_gpu() : image::Bytes();
  if (file.empty()) return std::nullopt;
  const image::Rect stored = decoder->as_stored(wanted);
  const auto [width, height] = decoder->extent();
  const image::Extent extent = decoder->as_stored({0, 0, width, height}).extent();
  // nvJPEG may hold the whole image, whatever the region.
  if (!staging.is_for_decoder(pitch_of(extent) * extent.height)) return std::nullopt;
  const auto region = staging.pool().device().images().region_for(file, extent, stored);
  if (!region) return std::nullopt;
  decoder->check();  // A GPU's decoder may paint over damage.

  auto* copy = reinterpret_cast<std::uint8_t*>(staging.pinned(file.size()));
  std::ranges::copy(file, copy);
  const std::size_t pitch = pitch_of(region->extent());
  jpeg = {{copy, file.size()}, *region, staging.on_device(pitch * region->height), pitch};
  return decoder->as_asked(
      rgb_view(jpeg->target, *jpeg)
          .cropped({stored.x - region->x, stored.y - region->y, stored.width, stored.height}));
}

View pack(const View& pixels, Staging& staging) {
  const auto [host, device] = staging.parcel(pixels.extent.area() * pixels.channels);
  const auto view_at = pixels.pixel_stride == 1 ? View::planar : View::interleaved;
  copy(pixels, view_at(host, DType::kUInt8, pixels.extent, pixels.channels));
  return view_at(device, DType::kUInt8, pixels.extent, pixels.channels);
}

std::vector<std::int32_t> weights_of(const image::Taps& taps, image::Arithmetic arithmetic) {
  if (arithmetic == image::Arithmetic::kExact) return image::exact_weights(taps);
  std::vector<std::int32_t> weights(taps.weights.size());
  if (arithmetic == image::Arithmetic::kBytes) {
    std::ranges::transform(image::to_fixed_point(taps), weights.begin(),
                           &image::simd::Weight::value);
  } else {
    std::ranges::transform(taps.weights, weights.begin(),
                           [](float weight) { return std::bit_cast<std::int32_t>(weight); });
  }
  return weights;
}

Taps pack(const image::Taps& taps, image::Arithmetic arithmetic, Staging& staging) {
  return {staging.pack<int>(taps.first), staging.pack<std::int32_t>(weights_of(taps, arithmetic)),
          taps.count};
}

}  // namespace

std::shared_ptr<const Picture> stage(image::Plan& plan, const image::Finish& finish,
                                     Staging& staging, std::span<const float> table) {
  const int channels = plan.channels() + static_cast<int>(finish.padding.size());
  if (plan.extent().area() == 0 || plan.channels() == 0 || channels > kMostChannels) return nullptr;
  const image::Outline outline = plan.outline();
  if (!suits_kernel(outline, finish)) return nullptr;

  auto picture = std::make_shared<Picture>();
  picture->planar = finish.planar;
  std::optional<View> source = decode_later(plan.decoder(), outline.region, staging, picture->jpeg);
  if (!source) {
    const std::size_t bytes = outline.region.extent().area() * plan.channels() +
                              bytes_of(outline.x) + bytes_of(outline.y) + table.size_bytes();
    // Past the allowance, the GPU is worth its memory only if the result is much the larger.
    const std::size_t result_bytes = plan.extent().area() * channels * size_of(finish.dtype);
    if (bytes > std::max(staging.allowance(), result_bytes / 2)) return nullptr;
    source = pack(plan.read(outline.region), staging);
  }
  const View target = (finish.planar ? View::planar : View::interleaved)(nullptr, finish.dtype,
                                                                         plan.extent(), channels);
  const image::Resample job = outline.job(*source, target, finish.normalizations);

  const image::Arithmetic arithmetic = arithmetic_of(job);
  Drawing& drawing = picture->drawing;
  drawing = {.source = job.source,
             .x = pack(job.x, arithmetic, staging),
             .y = pack(job.y, arithmetic, staging),
             .arithmetic = arithmetic,
             .goes_down_first = job.y.goes_first,
             .rounds = job.dtype == DType::kUInt8,
             .colors = staging.pack(job.colors),
             .color_count = static_cast<int>(job.colors.size()),
             .table = table.empty() ? nullptr : staging.pack(table),
             .target = target};
  std::ranges::copy(finish.normalizations, drawing.normalizations.begin());
  std::ranges::copy(finish.padding, drawing.padding.begin() + plan.channels());
  return picture;
}

void decode_on_host(const JpegRegion& jpeg, Staging& staging) {
  // The operator has applied the user's limit already.
  image::Decoder decoder(jpeg.file, {.adjust_orientation = false, .max_pixels = INT64_MAX});
  const std::size_t bytes = jpeg.pitch * jpeg.region.height;
  std::byte* pixels = staging.pinned(bytes);
  copy(decoder.read(jpeg.region), rgb_view(pixels, jpeg));
  Device& device = staging.pool().device();
  device.copy(jpeg.target, pixels, bytes, device.stream());
}

}  // namespace feedline::gpu
