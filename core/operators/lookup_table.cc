#include <algorithm>
#include <type_traits>

#include "base/dispatch.h"
#include "base/fail.h"
#include "base/limits.h"
#include "operators/shared/arguments.h"
#include "operators/shared/elements.h"

namespace feedline {
namespace {

class LookupTable final : public Operator {
 public:
  explicit LookupTable(const Arguments& arguments) {
    const auto& keys = arguments.get<Extents>("keys");
    const auto& values = arguments.get<std::vector<double>>("values");
    if (keys.size() != values.size()) {
      fail<ErrorKind::kValue>("there are {} `keys` but {} `values`", keys.size(), values.size());
    }
    for (const std::int64_t key : keys) require_within(0, UINT16_MAX, key, "keys");
    // The last entry serves every value that is out of range.
    std::vector<float> table((keys.empty() ? 0 : std::ranges::max(keys)) + 2,
                             static_cast<float>(arguments.get<double>("default_value")));
    for (std::size_t i = 0; i < keys.size(); ++i) table[keys[i]] = static_cast<float>(values[i]);
    table_ = Tensor::allocate(arguments.get<DType>("dtype"), {std::ssize(table)});
    assign(table_, table);
  }

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    if (is_real(input.dtype())) fail("the input must be integers, not {}", name_of(input.dtype()));
    const Tensor& output = sample.allocate(0, table_.dtype(), input.shape(), input.layout());
    dispatch(input.dtype(), [&]<typename Key>(Key) {
      if constexpr (std::is_integral_v<Key>) {
        const std::size_t size = size_of(table_.dtype());
        (size == 1   ? look_up<Key, std::uint8_t>
         : size == 2 ? look_up<Key, std::uint16_t>
         : size == 4 ? look_up<Key, std::uint32_t>
                     : look_up<Key, std::uint64_t>)(input, table_, output);
      }
    });
  }

 private:
  template <typename Key, typename Bits>
  static void look_up(const Tensor& input, const Tensor& table, const Tensor& output) {
    const auto* entries = reinterpret_cast<const Bits*>(table.data());
    const std::uint64_t last = table.shape()[0] - 1;
    std::ranges::transform(
        input.values<const Key>(), reinterpret_cast<Bits*>(output.data()),
        [=](Key key) { return entries[std::min(static_cast<std::uint64_t>(key), last)]; });
  }

  Tensor table_;
};

const Registration kLookupTable({
    .name = "lookup_table",
    .doc = "Replaces each integer by its entry in a table.",
    .arguments = {{.name = "keys",
                   .type = ArgumentType::kInts,
                   .doc = "The integers that have an entry, from 0 to 65535.",
                   .default_value = Extents()},
                  {.name = "values",
                   .type = ArgumentType::kFloats,
                   .doc = "The entry of each key.",
                   .default_value = std::vector<double>()},
                  {.name = "default_value",
                   .type = ArgumentType::kFloat,
                   .doc = "What any other integer becomes.",
                   .default_value = 0.0},
                  dtype_argument(DType::kFloat32, /*alias=*/"output_dtype")},
    .create = make<LookupTable>,
});

}  // namespace
}  // namespace feedline
