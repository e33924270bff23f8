#include "base/fail.h"
#include "engine/graph/call.h"
#include "engine/graph/operator.h"
#include "engine/graph/value.h"

namespace feedline {
namespace {

const ArgumentSchema& declared(const OperatorCall& call, std::string_view name) {
  const ArgumentSchema* argument = find_argument(*call.schema, name);
  if (argument == nullptr) fail("the schema does not declare `{}`", name);
  return *argument;
}

}  // namespace

double Parameter::scalar(const Sample& sample) const {
  if (constant_ && constant_->size() == 1) return constant_->front();
  const std::vector<double> values = list(sample);
  if (values.size() != 1) fail("`{}` must be one number, but got {}", name_, values.size());
  return values.front();
}

std::vector<double> Parameter::list(const Sample& sample) const {
  if (input_) return numbers_in(sample.input(*input_));
  if (!constant_) fail("the argument `{}` is required", name_);
  return *constant_;
}

bool Arguments::has(std::string_view name) const {
  return call_.arguments.contains(declared(call_, name).name);
}

std::size_t Arguments::num_inputs() const { return call_.inputs.size(); }

std::vector<const OperatorCall*> Arguments::readers() const {
  std::vector<const OperatorCall*> calls;
  calls.reserve(call_.readers.size());
  for (const Node& node : call_.readers) calls.push_back(&node.call());
  return calls;
}

bool Arguments::on_gpu() const { return call_.on_gpu; }

const Value& Arguments::value(std::string_view name) const {
  const auto given = call_.arguments.find(name);
  const Value& found =
      given != call_.arguments.end() ? given->second : declared(call_, name).default_value;
  if (std::holds_alternative<std::monostate>(found)) fail("the argument `{}` is required", name);
  return found;
}

Parameter Arguments::parameter(std::string_view name) const {
  Parameter parameter;
  parameter.name_ = name;
  parameter.constant_ = numbers_in(declared(call_, name).default_value);
  std::size_t input = num_inputs();
  for (const auto& [key, given] : call_.arguments) {
    const bool per_sample = std::holds_alternative<Node>(given);
    if (key == name) {
      parameter.constant_ = numbers_in(given);
      if (const auto* tensor = std::get_if<Tensor>(&given)) parameter.tensor_ = *tensor;
      if (per_sample) parameter.input_ = input;
    }
    if (per_sample) ++input;
  }
  return parameter;
}

}  // namespace feedline
