#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <type_traits>

#include "base/fail.h"
#include "base/saturate.h"
#include "engine/graph/value.h"
#include "operators/shared/arguments.h"
#include "operators/shared/elements.h"

namespace feedline {
namespace {

/// Neighbouring axes that are all reduced or all kept count as one.
struct Stretch {
  std::size_t extent = 1;
  /// Between its results. 0 if it is reduced.
  std::size_t stride = 0;
};

std::vector<Stretch> stretches_of(const Shape& shape, const std::vector<std::size_t>& reduced) {
  std::vector<Stretch> stretches;
  for (std::size_t axis = shape.rank(), results = 1; axis-- > 0;) {
    if (shape[axis] == 1) continue;
    const bool is_kept = std::ranges::count(reduced, axis) == 0;
    if (stretches.empty() || is_kept != (stretches.back().stride != 0)) {
      stretches.push_back({1, is_kept ? results : 0});
    }
    stretches.back().extent *= shape[axis];
    if (is_kept) results *= std::max<std::size_t>(shape[axis], 1);
  }
  stretches.resize(std::max<std::size_t>(stretches.size(), 2));
  std::ranges::reverse(stretches);
  return stretches;
}

/// Joins each value's `term(value, mean)` into its result. Without `means`, the mean is 0.
template <typename T, typename Total, typename Term, typename Join>
struct Folder {
  /// Returns the end of the values that it has taken.
  const T* fold(const T* values, std::span<const Stretch> stretches, std::size_t result) const {
    const auto [rows, row_stride] = stretches[0];
    const auto [width, stride] = stretches[1];
    if (stretches.size() > 2) {
      for (std::size_t i = 0; i < rows; ++i)
        values = fold(values, stretches.subspan(1), result + i * row_stride);
      return values;
    }
    if (stride == 0) {
      for (std::size_t i = 0; i < rows; ++i)
        fold_rows(values + i * width, width, 1, result + i * row_stride);
    } else {
      fold_rows(values, rows, width, result);
    }
    return values + rows * width;
  }

  void fold_rows(const T* values, std::size_t rows, std::size_t width, std::size_t result) const {
    // Narrow rows are taken many at a time, into totals that do not wait for each other.
    constexpr std::size_t kLanes = 48;
    if (kLanes % width == 0 && rows * width >= kLanes) {
      std::array<Total, kLanes> lanes{}, centres{};
      lanes.fill(start);
      for (std::size_t i = 0; i < kLanes; ++i) centres[i] = centre_of(result + i % width);
      for (; rows >= kLanes / width; rows -= kLanes / width, values += kLanes) {
        for (std::size_t i = 0; i < kLanes; ++i)
          lanes[i] = join(lanes[i], term(values[i], centres[i]));
      }
      for (std::size_t i = 0; i < kLanes; ++i)
        totals[result + i % width] = join(totals[result + i % width], lanes[i]);
    }
    for (Total* own = totals + result; rows-- > 0; values += width) {
      for (std::size_t i = 0; i < width; ++i)
        own[i] = join(own[i], term(values[i], centre_of(result + i)));
    }
  }

  Total centre_of(std::size_t result) const {
    return means == nullptr ? Total{} : static_cast<Total>(means[result]);
  }

  Total* totals;
  Total start;
  const double* means;
  Term term;
  Join join;
};

enum class Reduction : std::uint8_t {
  kMin,
  kMax,
  kSum,
  kMean,
  kMeanSquare,
  kRms,
  kVariance,
  kStdDev
};

class Reduce final : public Operator {
 public:
  Reduce(const Arguments& arguments, Reduction kind)
      : kind_(kind), axes_(arguments), keeps_axes_(arguments.get<bool>("keep_dims")) {
    if (kind >= Reduction::kVariance) {
      lost_freedom_ = arguments.get<std::int64_t>("ddof");
    } else if (kind >= Reduction::kSum) {
      dtype_ = given_dtype(arguments);
    }
  }

  void run(Sample& sample) const override {
    const DType dtype = sample.input(0).dtype();
    dispatch(dtype, [&]<typename T>(T) {
      // Bools are read as bytes, and halves as floats.
      if constexpr (!std::is_same_v<T, Half> && !std::is_same_v<T, bool>) {
        reduce<T>(sample, sample.input(0).values<const T>().data());
      } else if constexpr (std::is_same_v<T, bool>) {
        reduce<std::uint8_t>(sample, reinterpret_cast<const std::uint8_t*>(sample.input(0).data()));
      } else {
        reduce<float>(sample, floats_of(sample.input(0)).data());
      }
    });
  }

 private:
  template <typename T>
  void reduce(Sample& sample, const T* values) const {
    using Limits = std::numeric_limits<T>;
    const auto itself = [](T value, auto centre) { return static_cast<decltype(centre)>(value); };
    if (kind_ == Reduction::kMin) {
      return fold(sample, values, Limits::max(), itself, [](T a, T b) { return b < a ? b : a; });
    }
    if (kind_ == Reduction::kMax) {
      return fold(sample, values, Limits::lowest(), itself, [](T a, T b) { return a < b ? b : a; });
    }
    // Sums of integers are exact, and wrap only past 64 bits.
    using Whole = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    using Sum = std::conditional_t<std::is_floating_point_v<T>, double, Whole>;
    if (kind_ == Reduction::kSum || (kind_ == Reduction::kMean && sizeof(T) < sizeof(Sum))) {
      using Wrapping = std::conditional_t<std::is_floating_point_v<T>, double, std::uint64_t>;
      return fold(sample, values, Sum{}, itself,
                  [](Sum a, Sum b) { return static_cast<Sum>(static_cast<Wrapping>(a) + b); });
    }
    const auto apart = [squares = kind_ != Reduction::kMean](T value, double centre) {
      const double distance = static_cast<double>(value) - centre;
      return distance * (squares ? distance : 1);
    };
    fold(sample, values, 0.0, apart, std::plus());
  }

  template <typename T, typename Total, typename Term, typename Join>
  void fold(Sample& sample, const T* values, Total start, Term term, Join join) const {
    const Tensor& input = sample.input(0);
    const std::vector<std::size_t> reduced =
        axes_.given() ? axes_.listed_in(input) : axes_.of(input);
    const Tensor& output = allocate(sample, reduced);
    const std::size_t results = output.shape().elements();
    std::vector<Total> totals(results, start);
    const std::vector<double> means = means_for(sample, results);
    if (input.bytes() > 0) {
      Folder<T, Total, Term, Join>{totals.data(), start, means.empty() ? nullptr : means.data(),
                                   term, join}
          .fold(values, stretches_of(input.shape(), reduced), 0);
    }
    if (kind_ <= Reduction::kSum) return store(totals, output);
    store(finished({totals.begin(), totals.end()}, input.shape().elements()), output);
  }

  template <typename Total>
  static void store(const std::vector<Total>& totals, const Tensor& output) {
    dispatch(output.dtype(), [&]<typename To>(To) {
      std::ranges::transform(totals, reinterpret_cast<To*>(output.data()), saturate<To, Total>);
    });
  }

  std::vector<double> finished(std::vector<double> totals, std::size_t values) const {
    const double count = static_cast<double>(values) / totals.size() - lost_freedom_;
    for (double& total : totals) {
      total /= std::max(count, 0.0);
      if (kind_ == Reduction::kRms || kind_ == Reduction::kStdDev) total = std::sqrt(total);
    }
    return totals;
  }

  static std::vector<double> means_for(const Sample& sample, std::size_t results) {
    if (sample.num_inputs() == 1) return {};
    std::vector<double> means = numbers_in(sample.input(1));
    if (means.size() == 1) means.resize(results, means[0]);
    if (means.size() != results) fail("there are {} means for {} results", means.size(), results);
    return means;
  }

  const Tensor& allocate(Sample& sample, const std::vector<std::size_t>& reduced) const {
    const Tensor& input = sample.input(0);
    DType dtype = input.dtype();
    if (kind_ > Reduction::kSum) {
      dtype = dtype == DType::kFloat64 ? dtype : DType::kFloat32;
    } else if (kind_ == Reduction::kSum && !is_real(dtype)) {
      dtype = is_signed_integer(dtype) ? DType::kInt64 : DType::kUInt64;
    }
    auto [shape, layout] = without_axes(input, reduced);
    if (!keeps_axes_) return sample.allocate(0, dtype_.value_or(dtype), shape, layout);
    Extents extents = extents_of(input.shape());
    for (const std::size_t axis : reduced) extents[axis] = 1;
    return sample.allocate(0, dtype_.value_or(dtype), Shape(extents), input.layout());
  }

  Reduction kind_;
  AxisList axes_;
  bool keeps_axes_;
  std::optional<DType> dtype_;
  std::int64_t lost_freedom_ = 0;
};

template <Reduction kKind>
Registration reduction(const char* name, const char* doc) {
  ArgumentList arguments = AxisList::arguments("The axes to reduce. The default is all.");
  arguments.push_back({.name = "keep_dims",
                       .type = ArgumentType::kBool,
                       .doc = "Whether the reduced axes stay, with an extent of 1.",
                       .default_value = false});
  if (kKind >= Reduction::kVariance) {
    arguments.push_back({.name = "ddof",
                         .type = ArgumentType::kInt,
                         .doc = "What to take from the number of values before dividing by it.",
                         .default_value = 0});
  } else if (kKind >= Reduction::kSum) {
    arguments.push_back({.name = "dtype",
                         .type = ArgumentType::kDType,
                         .doc = "The type of the result. By default a sum of integers has 64 bits, "
                                "and a mean is a float."});
  }
  const std::size_t inputs = kKind >= Reduction::kVariance ? 2 : 1;
  return Registration({.name = fmt::format("reductions.{}", name),
                       .doc = doc,
                       .min_inputs = inputs,
                       .max_inputs = inputs,
                       .arguments = arguments,
                       .create = [](const Arguments& given) -> std::unique_ptr<Operator> {
                         return std::make_unique<Reduce>(given, kKind);
                       }});
}

const Registration kReductions[] = {
    reduction<Reduction::kMin>("min", "Gives the least value."),
    reduction<Reduction::kMax>("max", "Gives the greatest value."),
    reduction<Reduction::kSum>("sum", "Adds the values."),
    reduction<Reduction::kMean>("mean", "Gives the mean."),
    reduction<Reduction::kMeanSquare>("mean_square", "Gives the mean of the squares."),
    reduction<Reduction::kRms>("rms", "Gives the root of the mean of the squares."),
    reduction<Reduction::kVariance>(
        "variance", "Gives the variance about the second input, which is the mean."),
    reduction<Reduction::kStdDev>(
        "std_dev", "Gives the standard deviation about the second input, which is the mean."),
};

}  // namespace
}  // namespace feedline
