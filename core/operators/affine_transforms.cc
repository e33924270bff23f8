// The operators of `transforms`, which make matrices for warp_affine and coord_transform.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/fail.h"
#include "engine/graph/value.h"
#include "operators/shared/arguments.h"
#include "operators/shared/matrix.h"

namespace feedline {
namespace {

using Numbers = std::vector<double>;

double radians_of(double degrees) { return degrees * std::numbers::pi / 180; }

/// Follows the transform of each input with the next one's, and last with its own.
class Transform : public Operator {
 public:
  explicit Transform(const Arguments& arguments)
      : is_reversed_(arguments.get<bool>("reverse_order")) {}

  void run(Sample& sample) const final {
    if (sample.num_inputs() == 0) return own(0, sample).give(sample);
    Matrix total = Matrix::of(numbers_in(sample.input(0)));
    const auto add = [&](const Matrix& next) {
      total = is_reversed_ ? next.then(total) : total.then(next);
    };
    for (std::size_t i = 1; i < sample.num_inputs(); ++i)
      add(Matrix::of(numbers_in(sample.input(i))));
    add(own(total.axes(), sample));
    total.give(sample);
  }

 protected:
  /// Makes a linear map leave the `center` where it is.
  static Matrix about(Matrix matrix, const Parameter& center, const Sample& sample) {
    if (!center.present()) return matrix;
    const Numbers point = center.list(sample);
    if (point.size() != matrix.axes()) {
      fail<ErrorKind::kValue>("`center` needs {} numbers, got {}", matrix.axes(), point.size());
    }
    for (std::size_t i = 0; i < point.size(); ++i) {
      matrix.shift(i) = point[i];
      for (std::size_t j = 0; j < point.size(); ++j) matrix.shift(i) -= matrix.at(i, j) * point[j];
    }
    return matrix;
  }

  /// Repeats a single number for each axis.
  static Numbers for_each_axis(Numbers numbers, std::size_t axes) {
    if (numbers.size() == 1) numbers.resize(axes, numbers[0]);
    if (numbers.size() != axes)
      fail<ErrorKind::kValue>("expected 1 or {} numbers, got {}", axes, numbers.size());
    return numbers;
  }

 private:
  /// `axes` is that of the inputs, or 0 if there are none.
  virtual Matrix own(std::size_t axes, const Sample& /*sample*/) const { return Matrix(axes); }

  bool is_reversed_;
};

class Translation final : public Transform {
 public:
  explicit Translation(const Arguments& arguments)
      : Transform(arguments), offset_(arguments.parameter("offset")) {}

 private:
  Matrix own(std::size_t /*axes*/, const Sample& sample) const override {
    const Numbers offset = offset_.list(sample);
    Matrix matrix(offset.size());
    for (std::size_t i = 0; i < offset.size(); ++i) matrix.shift(i) = offset[i];
    return matrix;
  }

  Parameter offset_;
};

class Scale final : public Transform {
 public:
  explicit Scale(const Arguments& arguments)
      : Transform(arguments),
        factors_(arguments.parameter("scale")),
        center_(arguments.parameter("center")),
        axes_(arguments.has("ndim") ? arguments.get<std::int64_t>("ndim") : 0) {}

 private:
  Matrix own(std::size_t axes, const Sample& sample) const override {
    const Numbers given = factors_.list(sample);
    Matrix matrix(axes != 0 ? axes : axes_ != 0 ? axes_ : given.size());
    const Numbers factors = for_each_axis(given, matrix.axes());
    for (std::size_t i = 0; i < factors.size(); ++i) matrix.at(i, i) = factors[i];
    return about(matrix, center_, sample);
  }

  Parameter factors_, center_;
  std::size_t axes_;
};

class Rotation final : public Transform {
 public:
  explicit Rotation(const Arguments& arguments)
      : Transform(arguments),
        angle_(arguments.parameter("angle")),
        axis_(arguments.parameter("axis")),
        center_(arguments.parameter("center")) {}

 private:
  /// Rodrigues's formula. A plane turns about the third axis.
  Matrix own(std::size_t /*axes*/, const Sample& sample) const override {
    Numbers axis = axis_.present() ? axis_.list(sample) : Numbers{0, 0, 1};
    const double length = axis.size() == 3 ? std::hypot(axis[0], axis[1], axis[2]) : 0;
    if (!(length > 0)) fail<ErrorKind::kValue>("`axis` must be three numbers that are not all 0");
    for (double& part : axis) part /= length;
    const double angle = radians_of(angle_.scalar(sample));
    Matrix matrix(axis_.present() ? 3 : 2);
    for (std::size_t i = 0; i < matrix.axes(); ++i) {
      for (std::size_t j = 0; j < matrix.axes(); ++j) {
        const double turn = i == j
                                ? std::cos(angle)
                                : std::sin(angle) * axis[3 - i - j] * (j == (i + 1) % 3 ? -1 : 1);
        matrix.at(i, j) = turn + (1 - std::cos(angle)) * axis[i] * axis[j];
      }
    }
    return about(matrix, center_, sample);
  }

  Parameter angle_, axis_, center_;
};

class Shear final : public Transform {
 public:
  explicit Shear(const Arguments& arguments)
      : Transform(arguments),
        factors_(arguments.parameter("shear")),
        angles_(arguments.parameter("angles")),
        center_(arguments.parameter("center")) {
    if (factors_.present() == angles_.present())
      fail<ErrorKind::kValue>("give either `shear` or `angles`");
  }

 private:
  Matrix own(std::size_t /*axes*/, const Sample& sample) const override {
    const Numbers given = (factors_.present() ? factors_ : angles_).list(sample);
    if (given.size() != 2 && given.size() != 6)
      fail<ErrorKind::kValue>("a shear needs 2 or 6 numbers, got {}", given.size());
    Matrix matrix(given.size() == 2 ? 2 : 3);
    for (std::size_t i = 0, next = 0; i < matrix.axes(); ++i) {
      for (std::size_t j = 0; j < matrix.axes(); ++j) {
        if (i == j) continue;
        const double amount = given[next++];
        matrix.at(i, j) = factors_.present() ? amount : std::tan(radians_of(amount));
      }
    }
    return about(matrix, center_, sample);
  }

  Parameter factors_, angles_, center_;
};

class Reframe final : public Transform {
 public:
  explicit Reframe(const Arguments& arguments)
      : Transform(arguments),
        bounds_{arguments.parameter("from_start"), arguments.parameter("from_end"),
                arguments.parameter("to_start"), arguments.parameter("to_end")},
        is_absolute_(arguments.get<bool>("absolute")) {}

 private:
  Matrix own(std::size_t axes, const Sample& sample) const override {
    std::array<Numbers, 4> given;
    for (std::size_t k = 0; k < given.size(); ++k)
      axes = std::max(axes, (given[k] = bounds_[k].list(sample)).size());
    for (Numbers& numbers : given) numbers = for_each_axis(numbers, axes);
    Matrix matrix(axes);
    for (std::size_t i = 0; i < axes; ++i) {
      const auto span = [&](std::size_t k) {
        const double start = given[k][i], end = given[k + 1][i];
        return is_absolute_ && start > end ? std::pair(end, start - end)
                                           : std::pair(start, end - start);
      };
      const auto [from, from_length] = span(0);
      const auto [to, to_length] = span(2);
      matrix.at(i, i) = to_length / from_length;
      matrix.shift(i) = to - matrix.at(i, i) * from;
    }
    return matrix;
  }

  std::array<Parameter, 4> bounds_;
  bool is_absolute_;
};

ArgumentSchema vector_of(const char* name, const char* doc, Value usual = {}) {
  return {.name = name,
          .type = ArgumentType::kFloats,
          .doc = doc,
          .default_value = std::move(usual),
          .per_sample = true};
}

ArgumentSchema required(ArgumentSchema argument) {
  argument.required = true;
  return argument;
}

const ArgumentSchema kFixedPoint =
    vector_of("center", "The point that stays where it is, x first. The default is the origin.");

template <typename Kind>
Registration transform(Schema schema) {
  if (schema.max_inputs == 1) {
    schema.min_inputs = 0;
    schema.doc += " An input is a matrix to apply first.";
  }
  schema.arguments.push_back({.name = "reverse_order",
                              .type = ArgumentType::kBool,
                              .doc = "Whether the transforms apply from the last to the first.",
                              .default_value = false});
  schema.create = make<Kind>;
  return Registration(std::move(schema));
}

const Registration kTransforms[] = {
    transform<Transform>({.name = "transforms.combine",
                          .doc = "Gives the matrix that applies its inputs in turn.",
                          .min_inputs = 2,
                          .max_inputs = 99}),
    transform<Translation>(
        {.name = "transforms.translation",
         .doc = "Gives the matrix of a shift.",
         .aliases = {"transform_translation"},
         .arguments = {required(vector_of("offset", "How far along each axis, x first."))}}),
    transform<Scale>(
        {.name = "transforms.scale",
         .doc = "Gives the matrix of a scaling.",
         .arguments = {required(
                           vector_of("scale", "The factor of each axis, x first, or one for all.")),
                       kFixedPoint,
                       {.name = "ndim",
                        .type = ArgumentType::kInt,
                        .doc = "The number of axes, if nothing else tells it."}}}),
    transform<Rotation>(
        {.name = "transforms.rotation",
         .doc = "Gives the matrix of a rotation.",
         .arguments = {{.name = "angle",
                        .type = ArgumentType::kFloat,
                        .doc = "In degrees, from x towards y.",
                        .required = true,
                        .per_sample = true},
                       vector_of("axis", "What to turn about, in three dimensions."),
                       kFixedPoint}}),
    transform<Shear>(
        {.name = "transforms.shear",
         .doc = "Gives the matrix of a shear.",
         .arguments =
             {vector_of("shear",
                        "The numbers off the diagonal, row by row: 2, or 6 in three dimensions."),
              vector_of("angles",
                        "In place of `shear`, the angles in degrees whose tangents those are."),
              kFixedPoint}}),
    transform<Reframe>(
        {.name = "transforms.crop",
         .doc = "Gives the matrix that takes one box to another.",
         .arguments = {vector_of("from_start", "The first box's start.", 0.0),
                       vector_of("from_end", "The first box's end.", 1.0),
                       vector_of("to_start", "The second box's start.", 0.0),
                       vector_of("to_end", "The second box's end.", 1.0),
                       {.name = "absolute",
                        .type = ArgumentType::kBool,
                        .doc =
                            "Whether a start and an end that are the wrong way round are swapped.",
                        .default_value = false}}}),
};

}  // namespace
}  // namespace feedline
