#include "feedline/batch_function.h"

#include "base/fail.h"
#include "base/limits.h"
#include "engine/graph/operator.h"

namespace feedline {
namespace {

std::size_t count_results(const Arguments& arguments) {
  const auto count = arguments.get<std::int64_t>("num_outputs");
  require_within(1, kMostAtOnce, count, "num_outputs");
  return count;
}

class CallFunction final : public BatchOperator {
 public:
  explicit CallFunction(const Arguments& arguments)
      : function_(arguments.get<BatchFunction>("function")), outputs_(count_results(arguments)) {}

  bool needs_caller() const override { return true; }

  void run_batch(std::span<Sample* const> samples) const override {
    BatchFunction::Columns inputs(samples[0]->num_inputs());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      for (const Sample* sample : samples) inputs[i].push_back(sample->input(i));
    }
    const BatchFunction::Columns results = function_.call(inputs, samples.size());
    if (results.size() != outputs_) {
      fail("`num_outputs` is {}, but the function gave {}", outputs_, results.size());
    }
    for (std::size_t i = 0; i < outputs_; ++i) {
      if (results[i].size() != samples.size()) {
        fail("the function was given {} samples, but gave {}", samples.size(), results[i].size());
      }
      for (std::size_t row = 0; row < samples.size(); ++row)
        samples[row]->forward(i, results[i][row]);
    }
  }

 private:
  BatchFunction function_;
  std::size_t outputs_;
};

const Registration kFunction({
    .name = "_function",
    .doc = "Calls a BatchFunction on each batch: what `python_function` adds to the graph.",
    .min_inputs = 0,
    .max_inputs = SIZE_MAX,
    .arguments = {{.name = "function",
                   .type = ArgumentType::kFunction,
                   .doc = "The code to call.",
                   .required = true},
                  {.name = "num_outputs",
                   .type = ArgumentType::kInt,
                   .doc = "How many results it gives.",
                   .default_value = 1}},
    .count_outputs = count_results,
    .create = make<CallFunction>,
});

}  // namespace
}  // namespace feedline
