#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <type_traits>

#include "base/dispatch.h"
#include "base/fail.h"
#include "operators/shared/elements.h"

// Operands are widened a run at a time to one of four working types, so that the code grows with
// the number of types and not with its square. Integer results wrap, as DALI's do.
namespace feedline {
namespace {

constexpr std::size_t kRun = 512;
template <typename W>
using Run = std::array<W, kRun>;
/// Leaves the result in the first operand.
template <typename W>
using Kernel = void (*)(std::array<Run<W>, 3>& operands, std::size_t count);

enum class Kind : std::uint8_t {
  kNumeric,
  kProduct,  ///< Also defined on bools alone.
  kBitwise,
  kComparison,
  kReal,  ///< Integers become float32.
};

struct Function {
  std::string_view name;
  std::size_t operands;
  Kind kind;
  /// A kernel is null if `kind` excludes its type. 128 bits can hold both uint64 and signed values.
  std::tuple<Kernel<std::int64_t>, Kernel<__int128_t>, Kernel<float>, Kernel<double>> kernels;
};

template <Kind kKind, typename F, typename W>
constexpr Kernel<W> kernel() {
  if constexpr (kKind == (std::is_floating_point_v<W> ? Kind::kBitwise : Kind::kReal)) {
    return nullptr;
  } else {
    return [](std::array<Run<W>, 3>& operands, std::size_t count) {
      auto& [a, b, c] = operands;
      for (std::size_t i = 0; i < count; ++i) a[i] = F()(a[i], b[i], c[i]);
    };
  }
}

template <Kind kKind, typename F>
constexpr Function function(std::string_view name, std::size_t operands, F /*stateless*/) {
  return {name,
          operands,
          kKind,
          {kernel<kKind, F, std::int64_t>(), kernel<kKind, F, __int128_t>(),
           kernel<kKind, F, float>(), kernel<kKind, F, double>()}};
}

/// Converts an integer to unsigned, so that overflow wraps instead of being undefined.
template <typename W>
auto wrapping(W value) {
  if constexpr (std::is_floating_point_v<W>) {
    return value;
  } else {
    return static_cast<std::uint64_t>(value);
  }
}

template <typename W>
W divide(W a, W b) {
  if constexpr (!std::is_floating_point_v<W>) {
    if (b == 0) fail_sample("integer division by zero");
    if (b == -1) return -wrapping(a);
  }
  return a / b;
}

template <typename W>
W power(W base, W exponent) {
  if constexpr (std::is_floating_point_v<W>) {
    return std::pow(base, exponent);
  } else {
    std::uint64_t result = exponent < 0 ? 0 : 1;
    for (auto square = wrapping(base); exponent > 0; exponent >>= 1, square *= square) {
      if ((exponent & 1) != 0) result *= square;
    }
    return result;
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): `kind` is an enumerator's name.
#define FUNCTION(name, operands, kind, expression)                                       \
  function<Kind::kind>(name, operands,                                                   \
                       []<typename W>(W a, [[maybe_unused]] W b, [[maybe_unused]] W c) { \
                         return static_cast<W>(expression);                              \
                       })
// NOLINTEND(bugprone-macro-parentheses)
#define FROM_STD(name) FUNCTION(#name, 1, kReal, std::name(a))

// clang-format off
constexpr std::array kFunctions = {
    FUNCTION("+", 2, kNumeric, wrapping(a) + wrapping(b)),
    FUNCTION("-", 2, kNumeric, wrapping(a) - wrapping(b)),
    FUNCTION("*", 2, kProduct, wrapping(a) * wrapping(b)),
    FUNCTION("/", 2, kReal, a / b),
    FUNCTION("//", 2, kNumeric, divide(a, b)),
    FUNCTION("negative", 1, kNumeric, -wrapping(a)),
    FUNCTION("abs", 1, kNumeric, a < 0 ? -wrapping(a) : wrapping(a)),
    FUNCTION("pow", 2, kNumeric, power(a, b)),
    FUNCTION("min", 2, kNumeric, std::min(a, b)),
    FUNCTION("max", 2, kNumeric, std::max(a, b)),
    FUNCTION("clamp", 3, kNumeric, std::min(std::max(a, b), c)),
    FUNCTION("&", 2, kBitwise, a & b),
    FUNCTION("|", 2, kBitwise, a | b),
    FUNCTION("^", 2, kBitwise, a ^ b),
    FUNCTION("==", 2, kComparison, a == b),
    FUNCTION("!=", 2, kComparison, a != b),
    FUNCTION("<", 2, kComparison, a < b),
    FUNCTION("<=", 2, kComparison, a <= b),
    FUNCTION("fpow", 2, kReal, std::pow(a, b)),
    FUNCTION("atan2", 2, kReal, std::atan2(a, b)),
    FUNCTION("rsqrt", 1, kReal, 1 / std::sqrt(a)),
    FROM_STD(fabs), FROM_STD(floor), FROM_STD(ceil), FROM_STD(sqrt), FROM_STD(cbrt),
    FROM_STD(exp), FROM_STD(log), FROM_STD(log2), FROM_STD(log10),
    FROM_STD(sin), FROM_STD(cos), FROM_STD(tan), FROM_STD(asin), FROM_STD(acos), FROM_STD(atan),
    FROM_STD(sinh), FROM_STD(cosh), FROM_STD(tanh), FROM_STD(asinh), FROM_STD(acosh), FROM_STD(atanh),
};
// clang-format on

/// Floats win over integers. Mixed signs give the narrowest signed type for both, at most int64.
DType promoted(DType a, DType b) {
  if (a == DType::kBool || b == DType::kBool) return std::min(a, b);
  if (is_real(a) || is_real(b) || is_signed_integer(a) == is_signed_integer(b))
    return std::max(a, b);
  const int holds_unsigned = static_cast<int>(DType::kInt16) + static_cast<int>(std::min(a, b));
  return std::max({a, b, std::min(static_cast<DType>(holds_unsigned), DType::kInt64)});
}

template <typename To, typename From>
To converted(From value) {
  constexpr bool kHalf = std::is_same_v<To, Half> || std::is_same_v<From, Half>;
  return static_cast<To>(static_cast<std::conditional_t<kHalf, float, From>>(value));
}

template <typename W>
void evaluate(const Function& function, const Sample& sample, const Tensor& output) {
  std::vector<BroadcastIndex> walks;
  for (std::size_t k = 0; k < function.operands; ++k) {
    walks.emplace_back(sample.input(k).shape(), output.shape());
  }
  std::array<Run<W>, 3> operands{};
  const std::size_t total = output.shape().elements();
  for (std::size_t first = 0; first < total; first += kRun) {
    const std::size_t count = std::min(kRun, total - first);
    for (std::size_t k = 0; k < function.operands; ++k) {
      const Tensor& input = sample.input(k);
      const std::size_t size = input.shape().elements();
      dispatch(input.dtype(), [&]<typename T>(T) {
        const auto* from = reinterpret_cast<const T*>(input.data());
        W* to = operands[k].data();
        if (size == total) {
          std::transform(from + first, from + first + count, to,
                         [](T v) { return converted<W>(v); });
        } else if (size == 1) {
          std::fill_n(to, count, converted<W>(*from));
        } else {
          std::generate_n(to, count, [&] { return converted<W>(from[walks[k].next()]); });
        }
      });
    }
    std::get<Kernel<W>>(function.kernels)(operands, count);
    dispatch(output.dtype(), [&]<typename T>(T) {
      std::transform(operands[0].begin(), operands[0].begin() + count,
                     reinterpret_cast<T*>(output.data()) + first,
                     [](W v) { return converted<T>(v); });
    });
  }
}

class Arithmetic final : public Operator {
 public:
  explicit Arithmetic(const Arguments& arguments) {
    const auto& name = arguments.get<std::string>("function");
    const auto* found = std::find_if(kFunctions.begin(), kFunctions.end(), [&](const Function& f) {
      return f.name == name && f.operands == arguments.num_inputs();
    });
    if (found == kFunctions.end())
      fail("no function `{}` of {} operands", name, arguments.num_inputs());
    function_ = found;
  }

  void run(Sample& sample) const override {
    Shape shape;
    std::string_view layout;
    DType type = DType::kBool;
    bool has_uint64 = false;
    for (std::size_t k = 0; k < function_->operands; ++k) {
      const Tensor& input = sample.input(k);
      shape = broadcast(shape, input.shape());
      if (input.layout().size() > layout.size()) layout = input.layout();
      type = promoted(type, input.dtype());
      has_uint64 = has_uint64 || input.dtype() == DType::kUInt64;
    }
    const Kind kind = function_->kind;
    if (type == DType::kBool && (kind == Kind::kNumeric || kind == Kind::kReal)) {
      fail("`{}` is not defined on bools alone; cast one to a number", function_->name);
    }
    if (is_real(type) && kind == Kind::kBitwise)
      fail("`{}` needs integers or bools", function_->name);
    if (!is_real(type) && kind == Kind::kReal) type = DType::kFloat32;

    const Tensor& output = sample.allocate(0, kind == Kind::kComparison ? DType::kBool : type,
                                           shape, layout.size() == shape.rank() ? layout : "");
    if (type == DType::kFloat64) return evaluate<double>(*function_, sample, output);
    if (is_real(type)) return evaluate<float>(*function_, sample, output);
    if (type == DType::kUInt64 || (has_uint64 && kind == Kind::kComparison)) {
      return evaluate<__int128_t>(*function_, sample, output);
    }
    evaluate<std::int64_t>(*function_, sample, output);
  }

 private:
  const Function* function_;
};

const Registration kArithmetic({
    .name = "_arithmetic",
    .doc = "An element-wise function, with broadcasting: what `a + b` and `math.sqrt(a)` call.",
    .max_inputs = 3,
    .arguments = {{.name = "function",
                   .type = ArgumentType::kString,
                   .doc = "Such as \"+\" or \"sqrt\".",
                   .required = true}},
    .create = make<Arithmetic>,
});

}  // namespace
}  // namespace feedline
