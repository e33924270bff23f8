#include "engine/graph/value.h"

#include <array>
#include <cmath>
#include <type_traits>

#include "base/dispatch.h"
#include "base/fail.h"

namespace feedline {
namespace {

using Ints = std::vector<std::int64_t>;

std::optional<Ints> integers_in(const Value& value) {
  // Not through double, which would round a large seed.
  if (const auto* one = std::get_if<std::int64_t>(&value)) return Ints{*one};
  if (const auto* many = std::get_if<Ints>(&value)) return *many;
  const auto numbers = numbers_in(value);
  if (!numbers) return std::nullopt;
  Ints integers;
  for (const double number : *numbers) {
    if (number != std::floor(number) || std::fabs(number) >= 0x1p63) return std::nullopt;
    integers.push_back(static_cast<std::int64_t>(number));
  }
  return integers;
}

template <typename T>
Value only(const std::optional<std::vector<T>>& list) {
  return list && list->size() == 1 ? Value(list->front()) : Value();
}

template <typename T>
Value all(std::optional<std::vector<T>> list) {
  return list ? Value(std::move(*list)) : Value();
}

template <typename T>
Value same(Value& value) {
  return std::holds_alternative<T>(value) ? std::move(value) : Value();
}

/// Empty if `value` is no `type`.
Value converted(Value& value, ArgumentType type) {
  switch (type) {
    case ArgumentType::kBool: {
      const auto integers = integers_in(value);
      return integers == Ints{0} ? Value(false) : integers == Ints{1} ? Value(true) : Value();
    }
    case ArgumentType::kInt:
      return only(integers_in(value));
    case ArgumentType::kFloat:
      return only(numbers_in(value));
    case ArgumentType::kInts:
      return all(integers_in(value));
    case ArgumentType::kFloats:
      return all(numbers_in(value));
    case ArgumentType::kStrings:
      if (const auto* one = std::get_if<std::string>(&value)) return std::vector{*one};
      // An empty list has no element type.
      if (integers_in(value) == Ints{}) return std::vector<std::string>();
      return same<std::vector<std::string>>(value);
    case ArgumentType::kString:
      return same<std::string>(value);
    case ArgumentType::kDType:
      return same<DType>(value);
    case ArgumentType::kDTypes:
      if (const auto* one = std::get_if<DType>(&value)) return std::vector{*one};
      return same<std::vector<DType>>(value);
    case ArgumentType::kColorSpace:
      return same<ColorSpace>(value);
    case ArgumentType::kInterpolation:
      return same<Interpolation>(value);
    case ArgumentType::kOrder:
      return same<Order>(value);
    case ArgumentType::kFunction:
      return same<BatchFunction>(value);
    case ArgumentType::kTable:
      return same<Table>(value);
    case ArgumentType::kTensor:
      break;
  }
  const auto numbers = numbers_in(value);
  if (!numbers || std::holds_alternative<Tensor>(value)) return same<Tensor>(value);
  const Shape shape = numbers->size() == 1 ? Shape() : Shape{std::ssize(*numbers)};
  return Tensor::copy_of(TensorView::of(numbers->data(), shape));
}

std::string describe(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return fmt::format("{}", *integer);
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{}", *number);
  if (const auto* text = std::get_if<std::string>(&value)) return fmt::format("\"{}\"", *text);
  static constexpr std::array<const char*, std::variant_size_v<Value>> kKinds = {
      "nothing",
      "a bool",
      "an int",
      "a float",
      "a str",
      "a list of int",
      "a list of float",
      "a list of str",
      "a data type",
      "an image type",
      "an interpolation type",
      "an array",
      "a node (it cannot vary by sample)",
      "an Order",
      "a list of data types",
      "a table",
      "a function"};
  return kKinds.at(value.index());
}

}  // namespace

std::string_view name_of(ArgumentType type) {
  static constexpr std::array<std::string_view, 15> kNames = {"bool",
                                                              "int",
                                                              "float",
                                                              "str",
                                                              "list of int",
                                                              "list of float",
                                                              "list of str",
                                                              "DALIDataType",
                                                              "DALIImageType",
                                                              "DALIInterpType",
                                                              "array",
                                                              "Order",
                                                              "list of DALIDataType",
                                                              "table",
                                                              "function"};
  return kNames.at(static_cast<std::size_t>(type));
}

std::vector<double> numbers_in(const Tensor& tensor) {
  return dispatch(tensor.dtype(), [&]<typename T>(T /*zero*/) {
    using Wide = std::conditional_t<std::is_same_v<T, Half>, float, double>;
    const auto* values = reinterpret_cast<const T*>(tensor.data());
    std::vector<double> numbers(tensor.shape().elements());
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<Wide>(values[i]);
    return numbers;
  });
}

std::optional<std::vector<double>> numbers_in(const Value& value) {
  return std::visit(
      []<typename T>(const T& held) -> std::optional<std::vector<double>> {
        if constexpr (std::is_arithmetic_v<T>) {
          return std::vector{static_cast<double>(held)};
        } else if constexpr (std::is_same_v<T, Ints> || std::is_same_v<T, std::vector<double>>) {
          return std::vector<double>(held.begin(), held.end());
        } else if constexpr (std::is_same_v<T, Tensor>) {
          return numbers_in(held);
        }
        return std::nullopt;
      },
      value);
}

Value convert(Value value, ArgumentType type, std::string_view name) {
  Value result = converted(value, type);
  if (std::holds_alternative<std::monostate>(result)) {
    fail<ErrorKind::kType>("`{}` must be of type {}, but got {}", name, name_of(type),
                           describe(value));
  }
  return result;
}

}  // namespace feedline
