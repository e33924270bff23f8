// The two ends of a conditional. Between them, calls name a branch as their argument "when".

#include "base/fail.h"
#include "base/limits.h"
#include "engine/graph/operator.h"
#include "engine/graph/value.h"

namespace feedline {
namespace {

std::size_t count_branches(const Arguments& arguments) {
  if (!arguments.has("count")) return 2;
  require_within(1, kMostAtOnce, arguments.get<std::int64_t>("count"), "count");
  return arguments.get<std::int64_t>("count");
}

class Branches final : public Operator {
 public:
  explicit Branches(const Arguments& arguments)
      : count_(count_branches(arguments)), is_indexed_(arguments.has("count")) {}

  void run(Sample& sample) const override {
    const Tensor& selector = sample.input(0);
    if (selector.shape().elements() != 1) {
      fail("a condition must be one number for each sample, not of shape {}; reduce it first",
           to_string(selector.shape()));
    }
    const double value = numbers_in(selector)[0];
    if (is_indexed_ && !(0 <= value && value < count_)) {
      fail("the index must be from 0 to {}, got {}", count_ - 1, value);
    }
    sample.forward(is_indexed_ ? static_cast<std::size_t>(value) : value == 0, selector);
  }

 private:
  std::size_t count_;
  bool is_indexed_;
};

const Registration kBranches({
    .name = "_branches",
    .doc = "Gives a guard for each branch, of which one holds for a sample: the first if its input "
           "is not zero, and else the second. With `count`, the input is the branch's index.",
    .arguments = {{.name = "count",
                   .type = ArgumentType::kInt,
                   .doc = "How many branches there are."}},
    .count_outputs = count_branches,
    .create = make<Branches>,
});

class Merge final : public Operator {
 public:
  explicit Merge(const Arguments& arguments) {
    if (arguments.num_inputs() % 2 != 0) fail("each value needs a guard before it");
  }

  void run(Sample& sample) const override {
    for (std::size_t i = 0; i < sample.num_inputs(); i += 2) {
      if (sample.input(i).data() != nullptr) return sample.forward(0, sample.input(i + 1));
    }
    fail("none of its guards holds");
  }
};

const Registration kMerge({
    .name = "_merge",
    .doc = "Takes each branch's guard and value in turn, and gives the value whose guard holds.",
    .min_inputs = 2,
    .max_inputs = SIZE_MAX,
    .joins_branches = true,
    .create = make<Merge>,
});

}  // namespace
}  // namespace feedline
