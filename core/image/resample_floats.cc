#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "base/dispatch.h"
#include "base/saturate.h"
#include "image/memory/scratch.h"
#include "image/resample.h"

namespace feedline::image {
namespace {

/// Requires packed rows, which the compiler can vectorise.
template <typename Real>
void filter_down(const View& source, const Taps& taps, int y, std::span<Real> sums) {
  std::fill(sums.begin(), sums.end(), 0);
  dispatch(source.dtype, [&]<typename T>(T) {
    int row = taps.first[y];
    for (const float weight : taps.weights_of(y)) {
      const T* values = source.at<T>(0, row++);
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += weight * saturate<Real>(values[i]);
    }
  });
}

/// Filters one channel, with values `step` apart. Going tap by tap keeps the sums independent.
template <typename Real>
void filter_across(const Real* values, std::ptrdiff_t step, const Taps& taps,
                   std::span<Real> sums) {
  std::fill(sums.begin(), sums.end(), 0);
  for (int tap = 0; tap < taps.count; ++tap, values += step) {
    for (std::size_t x = 0; x < sums.size(); ++x) {
      sums[x] += taps.weights_of(x)[tap] * values[taps.first[x] * step];
    }
  }
}

template <typename Real>
void store(const Resample& job, int y, int channel, std::span<Real> row) {
  if (!job.normalizations.empty()) {
    const Normalization normalize = job.normalizations[channel];
    for (Real& value : row) value = normalize(static_cast<float>(value));
  }
  dispatch(job.target.dtype, [=, target = job.target]<typename T>(T) {
    if (target.pixel_stride == sizeof(T)) {
      std::ranges::transform(row, target.at<T>(0, y, channel),
                             [](Real value) { return saturate<T>(value); });
      return;
    }
    for (int x = 0; x < target.extent.width; ++x)
      *target.at<T>(x, y, channel) = saturate<T>(row[x]);
  });
}

/// For the nearest filter, which must leave a mask's labels exact in any type.
template <typename Real>
void pick(const Resample& job) {
  std::vector<Real> row(job.x.outputs());
  const bool is_kept = job.normalizations.empty() && job.target.dtype == job.dtype;
  dispatch(job.dtype, [&, source = job.source, target = job.target]<typename T>(T) {
    const int* columns = job.x.first.data();
    for (int y = 0; y < target.extent.height; ++y) {
      for (int c = 0; c < target.channels; ++c) {
        const auto value = [&, from = job.y.first[y]](int x) {
          return *source.at<T>(columns[x], from, c);
        };
        if (is_kept) {
          for (int x = 0; x < target.extent.width; ++x) *target.at<T>(x, y, c) = value(x);
          continue;
        }
        for (int x = 0; x < target.extent.width; ++x) row[x] = saturate<Real>(value(x));
        store<Real>(job, y, c, row);
      }
    }
  });
}

template <typename Real>
void resample_in(const Resample& job) {
  if (job.x.count == 1 && job.y.count == 1 && job.colors.empty() && job.source.dtype == job.dtype)
    return pick<Real>(job);
  Scratch scratch;
  const View source = job.source.has_packed_rows() ? job.source : scratch.copy_of(job.source);
  std::vector<Real> filtered_down(static_cast<std::size_t>(source.extent.width) * source.channels);
  std::vector<Real> row(job.x.outputs());
  ColorRow colored(job.x.outputs(), source.channels);
  for (int y = 0; y < job.y.outputs(); ++y) {
    filter_down<Real>(source, job.y, y, filtered_down);
    for (int c = 0; c < source.channels; ++c) {
      filter_across<Real>(&filtered_down[c], source.channels, job.x, row);
      dispatch(job.dtype, [&]<typename T>(T) {
        for (Real& value : row) value = saturate<Real>(saturate<T>(value));
      });
      if (job.colors.empty()) {
        store<Real>(job, y, c, row);
      } else {
        std::ranges::copy(row, colored.channel(c).begin());
      }
    }
    if (job.colors.empty()) continue;
    colored.apply(job.colors);
    store_row(job, y, colored);
  }
}

}  // namespace

void store_row(const Resample& job, int y, ColorRow& row) {
  for (int c = 0; c < job.target.channels; ++c) store(job, y, c, row.channel(c));
}

void resample_floats(const Resample& job) {
  const bool fits_float = size_of(job.source.dtype) <= 2 || job.source.dtype == DType::kFloat32;
  fits_float ? resample_in<float>(job) : resample_in<double>(job);
}

}  // namespace feedline::image
