#include <algorithm>
#include <array>
#include <cmath>

#include "engine/graph/value.h"
#include "operators/shared/elements.h"
#include "operators/shared/image_stack.h"
#include "operators/shared/matrix.h"
#include "operators/shared/pending_image.h"
#include "operators/shared/warp_options.h"

namespace feedline {
namespace {

/// A float32 copy of a volume with a border, into which every point is clamped.
class BorderedVolume {
 public:
  BorderedVolume(const ImageStack& source, int frame, const image::Warping& warping)
      : size_{source.size().extent.width + 3, source.size().extent.height + 3,
              source.size().depth + 3},
        channels_(source.size().channels),
        is_nearest_(warping.nearest),
        strides_{channels_, channels_ * size_[0], channels_ * size_[0] * size_[1]},
        values_(strides_[2] * size_[2], warping.surround.value_or(0)) {
    const int depth = source.size().depth;
    for (int z = 0; z < depth + 3; ++z) {
      if (warping.surround && (z == 0 || z > depth)) continue;
      const auto slice = image::View::interleaved(
          reinterpret_cast<std::byte*>(&values_[z * strides_[2]]), DType::kFloat32,
          {static_cast<int>(size_[0]), static_cast<int>(size_[1])}, static_cast<int>(channels_));
      image::Warping{true, warping.surround}(source.at(frame, std::clamp(z - 1, 0, depth - 1)),
                                             {.x = -1, .y = -1}, slice);
    }
  }

  /// `point` is x, y and z.
  void sample(const std::array<float, 3>& point, float* pixel) const {
    std::array<float, 3> past{};
    const float* at = values_.data();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::ptrdiff_t last = size_[axis] - 2;
      const float exact =
          std::min<float>(last, std::max<float>(0, point[axis] + (is_nearest_ ? 1 : 0.5F)));
      const std::ptrdiff_t whole = std::min(static_cast<std::ptrdiff_t>(exact), last);
      past[axis] = exact - whole;
      at += whole * strides_[axis];
    }
    const auto mix = [](float a, float b, float share) { return a + (b - a) * share; };
    const auto along_x = [&](const float* from) {
      return mix(from[0], from[strides_[0]], past[0]);
    };
    const auto along_y = [&](const float* from) {
      return mix(along_x(from), along_x(from + strides_[1]), past[1]);
    };
    for (std::ptrdiff_t c = 0; c < channels_; ++c) {
      pixel[c] = is_nearest_ ? at[c] : mix(along_y(at + c), along_y(at + c + strides_[2]), past[2]);
    }
  }

 private:
  std::array<std::ptrdiff_t, 3> size_;
  std::ptrdiff_t channels_;
  bool is_nearest_;
  std::array<std::ptrdiff_t, 3> strides_;
  std::vector<float> values_;
};

void warp_slice(const BorderedVolume& volume, const Matrix& map, int z, const image::View& target) {
  image::Scratch scratch;
  const image::View floats = scratch.image(target.extent, target.channels, DType::kFloat32);
  for (int y = 0; y < target.extent.height; ++y) {
    for (int x = 0; x < target.extent.width; ++x) {
      std::array<float, 3> point{};
      for (std::size_t i = 0; i < 3; ++i) {
        point[i] = static_cast<float>(
            map.at(i, 0) * (x + 0.5) +
            (map.at(i, 1) * (y + 0.5) + map.at(i, 2) * (z + 0.5) + map.at(i, 3)));
      }
      volume.sample(point, floats.at<float>(x, y));
    }
  }
  image::Plan(floats).render(target);
}

class WarpAffine final : public Operator {
 public:
  explicit WarpAffine(const Arguments& arguments)
      : matrix_(arguments.parameter("matrix")),
        size_(arguments.parameter("size")),
        is_inverse_(arguments.get<bool>("inverse_map")),
        warping_(warping_of(arguments)),
        dtype_(given_dtype(arguments)) {
    if (matrix_.present() == (arguments.num_inputs() == 2)) {
      fail<ErrorKind::kValue>("give the matrix either as `matrix` or as a second input");
    }
  }

  void run(Sample& sample) const override {
    const ImageStack source(sample.input(0));
    if (source.count() == 0) fail_sample("cannot warp an empty image");
    Matrix map = Matrix::of(matrix_.present() ? matrix_.list(sample) : numbers_in(sample.input(1)));
    if (const std::size_t axes = source.has_depth() ? 3 : 2; map.axes() != axes) {
      fail<ErrorKind::kValue>("the layout {} needs a matrix of {} x {}", source.axes(), axes,
                              axes + 1);
    }
    if (!is_inverse_) map = map.inverse();
    const ImageStack target =
        source.allocate(sample, dtype_.value_or(source.dtype()), size_for(source, sample));
    for (int frame = 0; frame < target.size().frames; ++frame) {
      if (source.has_depth()) {
        const BorderedVolume volume(source, frame, warping_);
        for (int z = 0; z < target.size().depth; ++z)
          warp_slice(volume, map, z, target.at(frame, z));
      } else {
        warping_(
            source[frame],
            {map.at(0, 0), map.at(0, 1), map.at(0, 2), map.at(1, 0), map.at(1, 1), map.at(1, 2)},
            target[frame]);
      }
    }
  }

 private:
  ImageStack::Size size_for(const ImageStack& source, const Sample& sample) const {
    ImageStack::Size size = source.size();
    if (!size_.present()) return size;
    const auto [depth, height, width] =
        spatial_sides("size", size_.list(sample), source.has_depth(), 1);
    if (!(std::min({depth, height, width}) >= 0.5))
      fail<ErrorKind::kValue>("`size` must be at least 1");
    size.extent = checked_extent(std::round(width), std::round(height));
    size.depth = checked_extent(std::round(depth), 1).width;
    return size;
  }

  Parameter matrix_, size_;
  bool is_inverse_;
  image::Warping warping_;
  std::optional<DType> dtype_;
};

const Registration kWarpAffine({
    .name = "warp_affine",
    .doc =
        "Moves an image, each frame of a sequence, or a volume by an affine map. The origin is the "
        "first pixel's corner. A second input takes the place of `matrix`.",
    .max_inputs = 2,
    .arguments = joined({
        {{.name = "matrix",
          .type = ArgumentType::kFloats,
          .doc = "2 x 3 numbers, or 3 x 4 for a volume, with x first.",
          .per_sample = true},
         {.name = "inverse_map",
          .type = ArgumentType::kBool,
          .doc =
              "Whether the matrix takes the result's points to the input's, and not the other way.",
          .default_value = true},
         {.name = "size",
          .type = ArgumentType::kFloats,
          .doc =
              "The result's [height, width] or [depth, height, width]. The default is the input's.",
          .per_sample = true}},
        warp_arguments(),
    }),
    .create = make<WarpAffine>,
});

}  // namespace
}  // namespace feedline
