#include <algorithm>
#include <cstddef>
#include <vector>

#include "base/dispatch.h"
#include "base/saturate.h"
#include "image/resample.h"

namespace feedline::image {
namespace {

// Rows in the making are planar. Taps of no weight are skipped, or an infinity would spread.

void filter_down(const Resample& job, int y, std::vector<double>& row) {
  const View& source = job.source;
  std::ranges::fill(row, 0);
  dispatch(source.dtype, [&]<typename T>(T) {
    for (int tap = 0; tap < job.y.count; ++tap) {
      const double weight = job.y.weights_of(y)[tap];
      if (weight == 0) continue;
      double* sum = row.data();
      for (int c = 0; c < source.channels; ++c) {
        for (int x = 0; x < source.extent.width; ++x) {
          *sum++ += weight * saturate<double>(*source.at<T>(x, job.y.first[y] + tap, c));
        }
      }
    }
  });
}

void filter_across(const Taps& taps, const double* from, std::vector<double>& row) {
  for (int x = 0; x < taps.outputs(); ++x) {
    const double* value = from + taps.first[x];
    double sum = 0;
    for (const float weight : taps.weights_of(x)) {
      if (weight != 0) sum += weight * *value;
      ++value;
    }
    row[x] = sum;
  }
}

void store(const Resample& job, int y, int channel, std::vector<double>& row) {
  dispatch(job.dtype, [&]<typename T>(T) {
    for (double& value : row) value = saturate<double>(saturate<T>(value));
  });
  if (!job.normalizations.empty()) {
    for (double& value : row) value = job.normalizations[channel](static_cast<float>(value));
  }
  dispatch(job.target.dtype, [&]<typename T>(T) {
    for (int x = 0; x < job.x.outputs(); ++x)
      *job.target.at<T>(x, y, channel) = saturate<T>(row[x]);
  });
}

}  // namespace

void resample_floats(const Resample& job) {
  const std::size_t width = job.source.extent.width;
  std::vector<double> filtered_down(width * job.source.channels);
  std::vector<double> row(job.x.outputs());
  for (int y = 0; y < job.y.outputs(); ++y) {
    filter_down(job, y, filtered_down);
    for (int c = 0; c < job.source.channels; ++c) {
      filter_across(job.x, &filtered_down[c * width], row);
      store(job, y, c, row);
    }
  }
}

}  // namespace feedline::image
