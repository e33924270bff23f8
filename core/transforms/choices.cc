// The steps that decide which other steps run.

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/fail.h"
#include "transforms/step.h"

namespace feedline::transforms {
namespace {

const StepKind kSequence("sequence",
                         [](const Json& step) { return make_sequence(step.at("steps")); });

const StepKind kMaybe("maybe", [](const Json& step) -> Step {
  return [chance = number(step, "chance", 0, 1),
          inner = make_sequence(step.at("steps"))](Canvas& canvas) {
    if (canvas.random.uniform() < chance) inner(canvas);
  };
});

/// Runs `count` steps, each drawn by its weight. Without `replace`, none is drawn twice.
class Choice {
 public:
  explicit Choice(const Json& step)
      : count_(static_cast<int>(number(step, "count", 0, 1000))),
        replaces_(step.at("replace")),
        weights_(step.at("weights").get<std::vector<double>>()) {
    for (const Json& option : step.at("steps")) options_.push_back(make_step(option));
    const auto possible = std::ranges::count_if(weights_, [](double weight) { return weight > 0; });
    if (weights_.size() != options_.size() || possible < (replaces_ ? 1 : std::max(count_, 1)) ||
        std::ranges::min(weights_) < 0) {
      fail("a choice needs a weight for each step, and enough of them above 0");
    }
  }

  void operator()(Canvas& canvas) const {
    std::vector<double> weights = weights_;
    for (int i = 0; i < count_; ++i) {
      const std::size_t chosen = draw(weights, canvas.random);
      if (!replaces_) weights[chosen] = 0;
      options_[chosen](canvas);
    }
  }

 private:
  static std::size_t draw(const std::vector<double>& weights, Random& random) {
    double left = random.uniform() * std::accumulate(weights.begin(), weights.end(), 0.0);
    std::size_t chosen = 0;
    for (std::size_t i = 0; i < weights.size() && left >= 0; ++i) {
      if (weights[i] > 0) chosen = i;
      left -= weights[i];
    }
    return chosen;
  }

  int count_;
  bool replaces_;
  std::vector<double> weights_;
  std::vector<Step> options_;
};

const StepKind kChoose("choose", [](const Json& step) -> Step { return Choice(step); });

}  // namespace
}  // namespace feedline::transforms
