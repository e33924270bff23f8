// Filtering down the columns suits SIMD and filtering along a row does not, so one kernel filters
// down and transposes, and runs twice. In between, each channel of each column is a line of its
// own: mirroring and splitting into planes are only the order in which those lines are listed.
// The work goes band by band, and stays in the nearest caches until it is written to the target.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <vector>

#include "base/arithmetic.h"
#include "base/dispatch.h"
#include "base/saturate.h"
#include "image/memory/scratch.h"
#include "image/resample.h"
#include "image/simd.h"

namespace feedline::image {
namespace {

/// Rows of the target in a band.
constexpr int kBand = simd::kTileBytes;
/// Each tap adds a rounding error of up to 1/256 of a level, so their number is limited.
constexpr int kMostTaps = 64;
constexpr int kLevels = 256;

/// Rounds the running total, not each weight, so that the sum is exact and flat areas stay flat.
std::vector<simd::Weight> to_fixed_point(const Taps& taps) {
  std::vector<simd::Weight> fixed(taps.weights.size());
  auto next = fixed.begin();
  for (int i = 0; i < taps.outputs(); ++i) {
    float total = 0;
    int given = 0;
    for (const float weight : taps.weights_of(i)) {
      total += weight;
      const auto value =
          static_cast<std::int16_t>(saturate<int>(total * simd::kUnitWeight) - given);
      *next++ = {value, value};
      given += value;
    }
  }
  return fixed;
}

/// One row of a view spans `length` bytes, starting `lead` bytes before its first element.
struct RowBytes {
  explicit RowBytes(const View& view) {
    const std::ptrdiff_t last_channel = (view.channels - 1) * view.channel_stride;
    const std::ptrdiff_t last_pixel = (view.extent.width - 1) * view.pixel_stride;
    lead = std::max<std::ptrdiff_t>(-last_channel, 0) + std::max<std::ptrdiff_t>(-last_pixel, 0);
    length = std::abs(last_pixel) + std::abs(last_channel) + 1;
  }
  std::ptrdiff_t lead, length;
};

/// Mirrored rows, BGR, the RGB of RGBA and grey viewed as RGB all qualify, and so need no copy.
bool is_readable_in_place(const View& view) {
  return std::abs(view.pixel_stride) <= view.channels + 1 && std::abs(view.channel_stride) <= 1 &&
         RowBytes(view).length >= simd::kTileBytes;
}

struct Arrangement {
  /// Bytes between the source lines of neighbouring pixels, and of a pixel's channels.
  std::ptrdiff_t pixel_step = 0;
  std::ptrdiff_t channel_step = 0;
  int channels = 1;
  /// Whether the lines are listed channel by channel, or pixel by pixel.
  bool planar = false;
};

/// The lines of one pass: one for each output and channel.
class Lines {
 public:
  /// The last line is repeated up to a multiple of `multiple`.
  Lines(const Taps& taps, const Arrangement& arrangement, std::size_t multiple)
      : weights_(to_fixed_point(taps)) {
    const auto [pixel_step, channel_step, channels, planar] = arrangement;
    const std::size_t outputs = taps.outputs();
    const std::size_t count = outputs * channels;
    lines_.resize(round_up(count, multiple));
    for (std::size_t i = 0; i < outputs; ++i) {
      for (int c = 0; c < channels; ++c) {
        lines_[planar ? c * outputs + i : i * channels + c] = {
            taps.first[i] * pixel_step + c * channel_step, &weights_[i * taps.count]};
      }
    }
    std::fill(lines_.begin() + count, lines_.end(), lines_[count - 1]);
  }

  std::span<const simd::Line> all() const { return lines_; }

 private:
  std::vector<simd::Weight> weights_;
  std::vector<simd::Line> lines_;
};

/// Turns finished rows of levels into the target's values.
class RowWriter {
 public:
  explicit RowWriter(const Resample& job) : job_(job), method_(choose(job)) {
    if (!job.colors.empty()) colored_.emplace(job.target.extent.width, job.target.channels);
    if (method_ != Method::kLookUp) return;
    const View& target = job.target;
    table_ = scratch_.image({kLevels, target.channels}, 1, target.dtype);
    dispatch(target.dtype, [&]<typename T>(T) {
      for (int c = 0; c < target.channels; ++c) {
        for (int level = 0; level < kLevels; ++level) {
          *table_.at<T>(level, c) = saturate<T>(job.normalization(c)(level));
        }
      }
    });
  }

  /// Whether a row must hold one channel after another, or whole pixels.
  bool wants_planar() const { return method_ != Method::kCopy; }

  /// May overwrite the row.
  void write(std::uint8_t* row, int y) {
    const View& target = job_.target;
    const std::size_t width = target.extent.width;
    if (method_ == Method::kCopy) {
      std::memcpy(target.at(0, y), row, width * target.channels);
      return;
    }
    if (colored_) {
      for (int c = 0; c < target.channels; ++c) {
        simd::normalize(row + c * width, width, 0, 1, colored_->channel(c).data());
      }
      colored_->apply(job_.colors);
      if (job_.colors.back().dtype != DType::kUInt8) return store_row(job_, y, *colored_);
      for (int c = 0; c < target.channels; ++c) simd::narrow(colored_->channel(c), row + c * width);
    }
    for (int c = 0; c < target.channels; ++c, row += width) {
      if (method_ == Method::kNormalize) {
        const auto [mean, scale] = job_.normalization(c);
        simd::normalize(row, width, mean, scale, target.at<float>(0, y, c));
      } else {
        dispatch(target.dtype, [&]<typename T>(T) {
          look_up(row, width, table_.at<T>(0, c), target.at<T>(0, y, c),
                  target.pixel_stride / std::ptrdiff_t{sizeof(T)});
        });
      }
    }
  }

 private:
  enum class Method : std::uint8_t { kCopy, kNormalize, kLookUp };

  static Method choose(const Resample& job) {
    const View& target = job.target;
    const bool unchanged = job.normalizations.empty() && job.colors.empty();
    if (target.dtype == DType::kUInt8 && unchanged && target.has_packed_rows())
      return Method::kCopy;
    const bool float_planes =
        target.dtype == DType::kFloat32 && target.pixel_stride == sizeof(float);
    return float_planes ? Method::kNormalize : Method::kLookUp;
  }

  template <typename T>
  static void look_up(const std::uint8_t* levels, std::size_t count, const T* table, T* to,
                      std::ptrdiff_t step) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) to[i * step] = table[levels[i]];
  }

  const Resample& job_;
  Method method_;
  Scratch scratch_;
  View table_;
  std::optional<ColorRow> colored_;
};

}  // namespace

bool suits_bytes(const Resample& job) {
  const std::int64_t row_bytes = std::int64_t{job.source.extent.width} * job.source.channels;
  return job.source.dtype == DType::kUInt8 && job.dtype == DType::kUInt8 &&
         row_bytes >= simd::kTileBytes && std::max(job.x.count, job.y.count) <= kMostTaps;
}

void resample(const Resample& job) {
  suits_bytes(job) ? resample_bytes(job) : resample_floats(job);
}

void resample_bytes(const Resample& job) {
  Scratch packed, after_first_pass, after_second_pass;
  const View source = is_readable_in_place(job.source) ? job.source : packed.copy_of(job.source);
  const RowBytes bytes(source);
  const View columns = after_first_pass.image({kBand, static_cast<int>(bytes.length)}, 1);

  RowWriter writer(job);
  const Lines down(job.y, {.pixel_step = source.row_stride}, kBand);
  const Lines across(job.x,
                     {.pixel_step = source.pixel_stride * kBand,
                      .channel_step = source.channel_stride * kBand,
                      .channels = source.channels,
                      .planar = writer.wants_planar()},
                     simd::kTileLines);
  const View rows = after_second_pass.image({static_cast<int>(across.all().size()), kBand}, 1);

  for (int top = 0; top < job.y.outputs(); top += kBand) {
    simd::filter_and_transpose({.source = source.at<std::uint8_t>(0, 0) - bytes.lead,
                                .step = source.row_stride,
                                .taps = job.y.count,
                                .length = bytes.length,
                                .lines = down.all().subspan(top, kBand)},
                               columns.at<std::uint8_t>(0, 0));
    simd::filter_and_transpose({.source = columns.at<std::uint8_t>(0, bytes.lead),
                                .step = source.pixel_stride * kBand,
                                .taps = job.x.count,
                                .length = kBand,
                                .lines = across.all()},
                               rows.at<std::uint8_t>(0, 0));
    for (int y = top; y < std::min(top + kBand, job.y.outputs()); ++y) {
      writer.write(rows.at<std::uint8_t>(0, y - top), y);
    }
  }
}

}  // namespace feedline::image
