#include <algorithm>

#include "base/fail.h"
#include "operators/shared/arguments.h"
#include "operators/shared/elements.h"

namespace feedline {
namespace {

class CoordTransform final : public Operator {
 public:
  explicit CoordTransform(const Arguments& arguments)
      : linear_(arguments.parameter("M")),
        shift_(arguments.parameter("T")),
        both_(arguments.parameter("MT")),
        dtype_(arguments.get<DType>("dtype")) {
    if (both_.present() && (linear_.present() || shift_.present())) {
      fail<ErrorKind::kValue>("give either `MT`, or `M` and `T`");
    }
  }

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    Extents extents = extents_of(input.shape());
    if (extents.empty() || extents.back() == 0)
      fail("the last axis must hold each point's coordinates");
    const std::size_t from = extents.back();
    const std::vector<float> matrix = matrix_for(from, sample), points = floats_of(input);
    const std::size_t to = matrix.size() / (from + 1), count = points.size() / from;
    extents.back() = static_cast<std::int64_t>(to);
    const Tensor& output = sample.allocate(0, dtype_, Shape(extents), input.layout());
    std::vector<float> moved(count * to);
    const auto move = from == 2 ? move_points<2> : from == 3 ? move_points<3> : move_points<0>;
    for (std::size_t row = 0; row < to && count > 0; ++row)
      move(points, from, &matrix[row * (from + 1)], &moved[row], to);
    assign(output, moved);
  }

 private:
  /// Computes one coordinate of each point. With `kAxes` known, the sum is unrolled.
  template <std::size_t kAxes>
  static void move_points(const std::vector<float>& points, std::size_t any_axes, const float* row,
                          float* to, std::size_t step) {
    const std::size_t axes = kAxes > 0 ? kAxes : any_axes;
    for (std::size_t first = 0; first < points.size(); first += axes, to += step) {
      float sum = row[axes];
      for (std::size_t k = 0; k < axes; ++k) sum += row[k] * points[first + k];
      *to = sum;
    }
  }

  /// Row by row, each with its shift at the end.
  std::vector<float> matrix_for(std::size_t axes, const Sample& sample) const {
    const Parameter& given = both_.present() ? both_ : linear_;
    const std::vector<double> numbers = given.present() ? given.list(sample) : std::vector{1.0};
    const bool is_scalar = numbers.size() == 1;
    const std::size_t width = both_.present() && !is_scalar ? axes + 1 : axes;
    if (!is_scalar && (numbers.empty() || numbers.size() % width != 0)) {
      fail<ErrorKind::kValue>(
          "points of {} coordinates need rows of {} numbers, but the matrix has {}", axes, width,
          numbers.size());
    }
    const std::size_t rows = is_scalar ? axes : numbers.size() / width;
    const std::vector<double> shifts = shift_.present() ? shift_.list(sample) : std::vector{0.0};
    std::vector<float> matrix(rows * (axes + 1));
    for (std::size_t row = 0; row < rows; ++row) {
      float* own = &matrix[row * (axes + 1)];
      own[axes] = static_cast<float>(
          for_channel("T", shifts, static_cast<int>(row), static_cast<int>(rows)));
      is_scalar ? std::copy_n(numbers.begin(), 1, own + row)
                : std::copy_n(&numbers[row * width], width, own);
    }
    return matrix;
  }

  Parameter linear_, shift_, both_;
  DType dtype_;
};

const Registration kCoordTransform({
    .name = "coord_transform",
    .doc = "Computes `M * point + T` for each point, whose coordinates are the last axis.",
    .arguments = {{.name = "M",
                   .type = ArgumentType::kFloats,
                   .doc = "A row for each coordinate of the result, or one number to scale by.",
                   .per_sample = true},
                  {.name = "T",
                   .type = ArgumentType::kFloats,
                   .doc = "What to add to each coordinate, or to all.",
                   .per_sample = true},
                  {.name = "MT",
                   .type = ArgumentType::kFloats,
                   .doc = "`M` with `T` as its last column, as `transforms` gives it.",
                   .per_sample = true},
                  dtype_argument(DType::kFloat32)},
    .create = make<CoordTransform>,
});

}  // namespace
}  // namespace feedline
