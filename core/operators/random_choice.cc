#include <algorithm>
#include <optional>

#include "base/saturate.h"
#include "engine/graph/value.h"
#include "operators/shared/chances.h"
#include "operators/shared/elements.h"

namespace feedline {
namespace {

class Choice final : public Operator {
 public:
  explicit Choice(const Arguments& arguments)
      : chances_(arguments.parameter("p")), shape_(arguments.parameter("shape")) {
    if (shape_.present() && arguments.num_inputs() > 1) {
      fail<ErrorKind::kValue>("give either `shape` or an input to take the shape from, not both");
    }
  }

  void run(Sample& sample) const override {
    const Tensor& items = sample.input(0);
    const bool is_count = items.shape().rank() == 0;
    if (is_count && !is_integer(items.dtype())) fail("a scalar to choose below must be an integer");
    const auto count = is_count ? saturate<std::int64_t>(numbers_in(items)[0]) : items.shape()[0];
    if (count < 1) fail_sample("there is nothing to choose from");
    const std::optional<Chances> chances = chances_for(count, sample);

    Extents extents = extents_of(sample.num_inputs() > 1 ? sample.input(1).shape()
                                 : shape_.present()      ? shape_of(shape_.list(sample))
                                                         : Shape());
    const std::size_t draws = Shape(extents).elements();
    const bool keeps_layout = extents.size() <= 1 && !is_count && !items.layout().empty();
    const std::string layout = keeps_layout ? items.layout().substr(1 - extents.size()) : "";
    if (!is_count) extents.insert(extents.end(), items.shape().begin() + 1, items.shape().end());
    const Tensor& output = sample.allocate(0, items.dtype(), Shape(extents), layout);
    const std::size_t size = is_count ? items.bytes() : items.bytes() / count;
    Random random = sample.random();
    for (std::size_t i = 0; i < draws; ++i) {
      const std::uint64_t index = chances ? chances->draw(random) : random.below(count);
      // An index fits the type of the count, and its low bytes come first.
      const auto* chosen =
          is_count ? reinterpret_cast<const std::byte*>(&index) : items.data() + index * size;
      std::copy_n(chosen, size, output.data() + i * size);
    }
  }

 private:
  std::optional<Chances> chances_for(std::int64_t count, const Sample& sample) const {
    if (!chances_.present()) return std::nullopt;
    const std::vector<double> given = chances_.list(sample);
    Chances chances(given, "p");
    if (std::ssize(given) != count || std::abs(chances.total() - 1) > 1e-3) {
      fail<ErrorKind::kValue>("`p` must be {} numbers that add up to 1, got {} that add up to {}",
                              count, given.size(), chances.total());
    }
    return chances;
  }

  Parameter chances_, shape_;
};

const Registration kChoice({
    .name = "random.choice",
    .doc =
        "Draws among the rows of its input or, if that is a scalar, among the integers from 0 up "
        "to it. A second input gives the shape of the draws.",
    .max_inputs = 2,
    .arguments = {{.name = "p",
                   .type = ArgumentType::kFloats,
                   .doc = "Each one's chance. By default they are equal.",
                   .per_sample = true},
                  {.name = "shape",
                   .type = ArgumentType::kInts,
                   .doc = "The shape of the draws. By default there is one.",
                   .per_sample = true}},
    .random = true,
    .create = make<Choice>,
});

}  // namespace
}  // namespace feedline
