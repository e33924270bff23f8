#include <algorithm>
#include <optional>
#include <string>

#include "base/fail.h"
#include "base/saturate.h"
#include "base/text.h"
#include "engine/graph/value.h"
#include "operators/shared/strided.h"

namespace feedline {
namespace {

/// A number in an index: absent, constant, or taken from an input.
struct Number {
  std::optional<std::int64_t> of(const Sample& sample) const {
    if (input == 0) return constant;
    const Tensor& given = sample.input(input);
    if (given.shape().elements() != 1 || !is_integer(given.dtype())) {
      fail("an index must be one integer, not {} of shape {}", name_of(given.dtype()),
           to_string(given.shape()));
    }
    return saturate<std::int64_t>(numbers_in(given)[0]);
  }

  std::optional<std::int64_t> constant;
  std::size_t input = 0;
};

struct Entry {
  enum class Kind : std::uint8_t { kIndex, kRange, kNewAxis, kRest };

  Kind kind = Kind::kIndex;
  /// The index, or a range's start, stop and step.
  std::vector<Number> numbers;
  /// A new axis's name, or none.
  std::string name;
};

Entry parse_entry(std::string_view text, std::size_t& inputs) {
  if (text == "...") return {Entry::Kind::kRest};
  if (text.starts_with('+')) return {Entry::Kind::kNewAxis, {}, std::string(text.substr(1, 1))};
  Entry entry;
  for (std::size_t at = 0; at <= text.size();) {
    const std::string_view word = text.substr(at, text.find(':', at) - at);
    entry.numbers.push_back({parse_integer<std::int64_t>(word), word == "$" ? inputs++ : 0});
    at += word.size() + 1;
  }
  if (entry.numbers.size() > 1) entry.kind = Entry::Kind::kRange;
  entry.numbers.resize(3);
  return entry;
}

/// Follows Python's slices.
struct Stepping {
  Stepping(const Entry& entry, std::int64_t extent, const Sample& sample)
      : step(std::clamp(entry.numbers[2].of(sample).value_or(1), -extent - 1, extent + 1)) {
    if (step == 0) fail<ErrorKind::kValue>("a slice's step must not be 0");
    const std::int64_t low = step > 0 ? 0 : -1, high = extent + low;
    const auto bound = [&](std::size_t which, std::int64_t otherwise) {
      const auto given = entry.numbers[which].of(sample);
      return given ? std::clamp(*given < 0 ? *given + extent : *given, low, high) : otherwise;
    };
    first = bound(0, step > 0 ? low : high);
    const std::int64_t span = bound(1, step > 0 ? high : low) - first;
    count = std::max<std::int64_t>((span + step + (step > 0 ? -1 : 1)) / step, 0);
  }

  std::int64_t step, first = 0, count = 0;
};

class Subscript final : public Operator {
 public:
  explicit Subscript(const Arguments& arguments) {
    std::size_t inputs = 1;
    for (const std::string& text : arguments.get<std::vector<std::string>>("index")) {
      const Entry::Kind kind = entries_.emplace_back(parse_entry(text, inputs)).kind;
      indexed_axes_ += kind == Entry::Kind::kIndex || kind == Entry::Kind::kRange;
    }
    const auto rests = std::ranges::count(entries_, Entry::Kind::kRest, &Entry::kind);
    if (rests > 1) fail<ErrorKind::kIndex>("an index may have only one ellipsis");
    if (rests == 0) entries_.push_back({Entry::Kind::kRest});
    if (inputs != arguments.num_inputs()) fail("each \"$\" of the index needs an input");
  }

  void run(Sample& sample) const override {
    const Tensor& input = sample.input(0);
    const Shape& shape = input.shape();
    if (indexed_axes_ > shape.rank()) {
      fail<ErrorKind::kIndex>("{} indices are too many for the shape {}", indexed_axes_,
                              to_string(shape));
    }
    const Extents own = strides_of(input);
    Extents extents, strides;
    std::string layout;
    std::int64_t offset = 0;
    std::size_t axis = 0;
    const auto keep = [&](std::int64_t first, std::int64_t count, std::int64_t step) {
      offset += count > 0 ? first * own[axis] : 0;
      extents.push_back(count);
      strides.push_back(step * own[axis]);
      if (!input.layout().empty()) layout += input.layout()[axis];
      ++axis;
    };
    for (const Entry& entry : entries_) {
      if (entry.kind == Entry::Kind::kNewAxis) {
        extents.push_back(1);
        strides.push_back(0);
        layout += entry.name;
      } else if (entry.kind == Entry::Kind::kRest) {
        for (std::size_t i = indexed_axes_; i < shape.rank(); ++i) keep(0, shape[axis], 1);
      } else if (entry.kind == Entry::Kind::kRange) {
        const Stepping range(entry, shape[axis], sample);
        keep(range.first, range.count, range.step);
      } else {
        const std::int64_t index = entry.numbers[0].of(sample).value_or(0), extent = shape[axis];
        if (index < -extent || index >= extent) {
          fail_sample<ErrorKind::kIndex>("the index {} is outside axis {} of the shape {}", index,
                                         axis, to_string(shape));
        }
        offset += (index < 0 ? index + extent : index) * own[axis++];
      }
    }
    if (layout.size() != extents.size()) layout.clear();
    copy_strided(input.data() + offset, strides,
                 sample.allocate(0, input.dtype(), Shape(extents), layout));
  }

 private:
  std::vector<Entry> entries_;
  std::size_t indexed_axes_ = 0;
};

const Registration kSubscript({
    .name = "_subscript",
    .doc = "What `node[...]` calls.",
    .max_inputs = SIZE_MAX,
    .arguments = {{.name = "index",
                   .type = ArgumentType::kStrings,
                   .doc =
                       R"(Entries such as "-1", "2::3" and "...". "$" stands for the next input, )"
                       R"(and "+" or "+C" for a new axis.)",
                   .required = true}},
    .create = make<Subscript>,
});

}  // namespace
}  // namespace feedline
