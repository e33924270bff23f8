#include "engine/graph/call.h"

#include <algorithm>
#include <utility>

#include "base/context.h"
#include "base/fail.h"
#include "base/spelling.h"
#include "engine/graph/operator.h"
#include "engine/graph/value.h"

namespace feedline {
namespace {

void set_device(OperatorCall& call, const std::string& device) {
  if (device != "cpu" && device != "gpu" && device != "mixed") {
    fail<ErrorKind::kValue>(R"(`device` must be "cpu", "gpu" or "mixed", not "{}")", device);
  }
  call.on_gpu = device != "cpu";
}

void set_argument(OperatorCall& call, const std::string& name, Value value) {
  if (name == "name") {
    call.name = std::get<std::string>(convert(std::move(value), ArgumentType::kString, name));
  } else if (name == "device") {
    set_device(call, std::get<std::string>(convert(std::move(value), ArgumentType::kString, name)));
  } else if (const Node* guard = std::get_if<Node>(&value); guard != nullptr && name == "when") {
    // A reader's order is the same whichever branch a sample takes.
    if (find_argument(*call.schema, "order") == nullptr) call.guard = *guard;
  } else if (name == "seed") {
    const auto seed = std::get<std::int64_t>(convert(std::move(value), ArgumentType::kInt, name));
    (seed >= 0 ? call.seed : call.negative_seed) = seed;
  } else if (const ArgumentSchema* argument = find_argument(*call.schema, name)) {
    if (!argument->per_sample || !std::holds_alternative<Node>(value)) {
      value = convert(std::move(value), argument->type, name);
    }
    if (const Order* order = std::get_if<Order>(&value)) validate(call.order.emplace(*order));
    if (!call.arguments.emplace(argument->name, std::move(value)).second) {
      fail<ErrorKind::kType>("`{}` is an older name of `{}`: give only one", argument->alias,
                             argument->name);
    }
  } else if (std::ranges::count(call.schema->hints, name) == 0) {
    std::vector<std::string_view> known = {"device", "name", "seed"};
    for (const ArgumentSchema& other : call.schema->arguments) known.emplace_back(other.name);
    fail<ErrorKind::kType>("unexpected keyword argument `{}`{}", name, suggestion(name, known));
  }
}

void check_complete(const OperatorCall& call) {
  const Schema& schema = *call.schema;
  const std::size_t given = call.inputs.size();
  if (given < schema.min_inputs || given > schema.max_inputs) {
    if (schema.min_inputs == schema.max_inputs) {
      fail<ErrorKind::kValue>("it takes {} input(s), but got {}", schema.min_inputs, given);
    }
    fail<ErrorKind::kValue>("it takes {} to {} inputs, but got {}", schema.min_inputs,
                            schema.max_inputs, given);
  }
  for (const ArgumentSchema& argument : schema.arguments) {
    if (argument.required && !call.arguments.contains(argument.name)) {
      fail<ErrorKind::kType>("the argument `{}` is required", argument.name);
    }
  }
}

/// Takes the readers out of the graph's inputs, so that they do not run by themselves.
void take_readers(OperatorCall& call) {
  const std::vector<Node> inputs = std::exchange(call.inputs, {});
  for (std::size_t at = 0; at < inputs.size();) {
    const OperatorCall& reader = call.readers.emplace_back(inputs[at]).call();
    const bool is_reader = reader.schema != nullptr && find_argument(*reader.schema, "order");
    if (is_reader && !reader.all_inputs().empty()) {
      fail<ErrorKind::kValue>("its source {} has a node for an argument; apply that after mixing",
                              call.readers.size() - 1);
    }
    for (std::size_t output = 0; output < reader.num_outputs; ++output, ++at) {
      if (is_reader && at < inputs.size() && &inputs[at].call() == &reader &&
          inputs[at].output() == output) {
        continue;
      }
      fail<ErrorKind::kValue>(
          "its source {} is not what a reader returned. Give all of each reader's outputs, and "
          "decode them after they are mixed",
          call.readers.size() - 1);
    }
  }
}

void check_branches(const OperatorCall& call) {
  const std::vector<Node> inputs = call.all_inputs();
  for (std::size_t i = 0; i < inputs.size() - call.guard.has_value(); ++i) {
    const bool is_joined = call.schema->joins_branches && i % 2 == 1;
    require_in_reach(inputs[i], is_joined ? inputs[i - 1] : call.guard);
  }
}

OperatorCall validated_call(std::string_view name, std::vector<Node> inputs,
                            ArgumentMap arguments) {
  const Schema& schema = find_schema(name);
  OperatorCall result{.schema = &schema, .inputs = std::move(inputs)};
  result.on_gpu = std::ranges::any_of(result.inputs, &Node::on_gpu);
  try {
    for (auto& argument : arguments) {
      if (!std::holds_alternative<std::monostate>(argument.second)) {
        set_argument(result, argument.first, std::move(argument.second));
      }
    }
    check_complete(result);
    check_branches(result);
    if (result.order) refuse_shard_arguments(result);
    if (schema.takes_readers) take_readers(result);
    if (schema.count_outputs != nullptr) {
      result.num_outputs = schema.count_outputs(Arguments(result));
    }
  } catch (const Error& error) {
    throw with_context(error, schema.name);
  }
  return result;
}

}  // namespace

const std::string& Node::name() const { return call_->name; }

std::vector<Node> OperatorCall::all_inputs() const {
  std::vector<Node> nodes = inputs;
  for (const auto& [key, value] : arguments) {
    if (const Node* node = std::get_if<Node>(&value)) nodes.push_back(*node);
  }
  if (guard) nodes.push_back(*guard);
  return nodes;
}

void require_in_reach(const Node& node, std::optional<Node> guard) {
  const std::optional<Node>& own = node.call().guard;
  if (!own) return;
  for (; guard; guard = std::optional(guard->call().guard)) {
    if (&guard->call() == &own->call() && guard->output() == own->output()) return;
  }
  fail<ErrorKind::kValue>(
      "the result of {} is used outside the branch that makes it; assign it to one variable in "
      "every branch",
      node.call().label());
}

std::string OperatorCall::label() const {
  const std::string kind = schema != nullptr ? schema->name : "external_source";
  return name.empty() ? kind : fmt::format("{} \"{}\"", kind, name);
}

std::vector<Node> outputs_of(OperatorCall call) {
  const auto shared = std::make_shared<const OperatorCall>(std::move(call));
  std::vector<Node> outputs;
  outputs.reserve(shared->num_outputs);
  for (std::size_t i = 0; i < shared->num_outputs; ++i) {
    outputs.emplace_back(shared, i, shared->on_gpu);
  }
  return outputs;
}

void refuse_shard_arguments(const OperatorCall& reader) {
  for (const std::string_view name :
       {"shard_id", "num_shards", "stick_to_shard", "pad_last_batch", "random_shuffle",
        "initial_fill", "shuffle_after_epoch", "shuffle_after_epoch_seed", "seed"}) {
    if (name == "seed" ? reader.seed.has_value() : reader.arguments.contains(name)) {
      fail<ErrorKind::kValue>(
          "`{}` cannot be combined with an `order`, which shards and shuffles by itself; leave it "
          "out",
          name);
    }
  }
}

const ArgumentSchema* find_argument(const Schema& schema, std::string_view name) {
  for (const ArgumentSchema& argument : schema.arguments) {
    if (argument.name == name || (!name.empty() && argument.alias == name)) return &argument;
  }
  return nullptr;
}

std::vector<Node> call(std::string_view name, std::vector<Node> inputs, ArgumentMap arguments) {
  return outputs_of(validated_call(name, std::move(inputs), std::move(arguments)));
}

std::vector<std::vector<Node>> call_each(std::string_view name,
                                         std::vector<std::vector<Node>> input_sets,
                                         const ArgumentMap& arguments) {
  const auto group = std::make_shared<char>();
  std::vector<std::vector<Node>> outputs;
  outputs.reserve(input_sets.size());
  for (std::vector<Node>& inputs : input_sets) {
    OperatorCall each = validated_call(name, std::move(inputs), arguments);
    each.draw_group = group;
    if (!each.name.empty() && !outputs.empty()) each.name += fmt::format("[{}]", outputs.size());
    outputs.push_back(outputs_of(std::move(each)));
  }
  return outputs;
}

}  // namespace feedline
