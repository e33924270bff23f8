#include "engine/graph/plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/context.h"
#include "base/fail.h"

namespace feedline {
namespace {

/// Walks the graph depth first, so that ids depend on its shape and not on how it was written.
class Collector {
 public:
  explicit Collector(Plan& plan) : plan_(plan) {}

  std::size_t slot_of(const Node& node) {
    plan_.wants_gpu = plan_.wants_gpu || node.on_gpu();
    if (!first_slots_.contains(&node.call())) add(node.call());
    return first_slots_.at(&node.call()) + node.output();
  }

 private:
  void add(const OperatorCall& call) {
    PlannedCall planned{.call = &call, .label = call.label()};
    for (const Node& input : call.all_inputs()) planned.inputs.push_back(slot_of(input));
    if (!call.name.empty() && !names_.insert(call.name).second) {
      fail("two operators are named \"{}\"; give each a name of its own", call.name);
    }
    planned.first_output = first_slots_[&call] = plan_.slots;
    plan_.slots += call.num_outputs;
    plan_.wants_gpu = plan_.wants_gpu || call.on_gpu;

    // Only what can draw is counted, so that adding a cast or a copy changes no draw.
    if (call.source || call.schema->random) planned.id = ++last_id_;
    (call.source ? plan_.sources : plan_.operators).push_back(std::move(planned));
  }

  Plan& plan_;
  std::map<const OperatorCall*, std::size_t> first_slots_;
  std::set<std::string> names_;
  std::uint64_t last_id_ = 0;
};

void adopt(PlannedCall& planned, std::unique_ptr<Operator> op, std::int64_t batch_size) try {
  const OperatorCall& call = *planned.call;
  planned.op = std::move(op);
  planned.reader = dynamic_cast<const Reader*>(planned.op.get());
  if (planned.reader != nullptr && !call.order) {
    planned.order = shard_order_of(Arguments(call), planned.reader->size(), batch_size);
  }
} catch (const Error& error) {
  throw with_context(error, planned.label);
}

/// Puts each operator in the first stage that has all its inputs.
std::vector<Stage> arrange(const Plan& plan) {
  // Uploading is work for the engine's threads, even where no operator is.
  std::vector<Stage> stages(plan.delivers_on_gpu ? 1 : 0);
  std::vector<std::size_t> available_from(plan.slots, 0);
  std::vector<std::size_t> spent_in(plan.slots, 0);
  for (const PlannedCall& planned : plan.operators) {
    std::size_t stage = 0;
    for (const std::size_t slot : planned.inputs) stage = std::max(stage, available_from[slot]);
    if (stage == stages.size()) stages.emplace_back();
    const auto* batched = dynamic_cast<const BatchOperator*>(planned.op.get());
    const bool whole_batch = batched != nullptr;
    Stage& own = stages[stage];
    (!whole_batch              ? own.per_sample
     : batched->needs_caller() ? own.on_caller
                               : own.per_batch)
        .push_back(&planned);

    const std::size_t done = whole_batch ? stage + 1 : stage;
    for (const std::size_t slot : planned.inputs) spent_in[slot] = std::max(spent_in[slot], done);
    for (std::size_t i = 0; i < planned.call->num_outputs; ++i) {
      available_from[planned.first_output + i] = spent_in[planned.first_output + i] = done;
    }
  }
  for (const std::size_t slot : plan.outputs) spent_in[slot] = stages.size();
  for (std::size_t slot = 0; slot < plan.slots; ++slot) {
    if (spent_in[slot] < stages.size()) stages[spent_in[slot]].spent.push_back(slot);
  }
  return stages;
}

}  // namespace

Plan::Plan(std::vector<Node> graph) : nodes(std::move(graph)) {
  Collector collector(*this);
  for (const Node& node : nodes) {
    require_in_reach(node, std::nullopt);
    outputs.push_back(collector.slot_of(node));
  }
  delivers_on_gpu = std::ranges::any_of(nodes, &Node::on_gpu);
  pair_draws(*this);
}

void Plan::instantiate(std::vector<std::unique_ptr<Operator>> created, std::int64_t batch_size,
                       bool fuse, const std::optional<Order>& settled) {
  for (PlannedCall& planned : operators) {
    adopt(planned, std::move(created[index_of(planned)]), batch_size);
  }
  if (settled) follow_order(*this, *settled, batch_size);
  readers.clear();
  for (const PlannedCall& planned : operators) {
    if (planned.reader != nullptr) readers.push_back(&planned);
  }
  pair_readers(*this);
  stages = arrange(*this);
  if (fuse) fuse_operators(*this);
}

std::string Plan::reader_name(std::size_t index) const {
  const std::string& given = readers[index]->call->name;
  return given.empty() ? fmt::format("__reader_{}", index) : given;
}

std::size_t Plan::find_reader(std::string_view name) const {
  std::string known;
  for (std::size_t index = 0; index < readers.size(); ++index) {
    if (reader_name(index) == name) return index;
    known += fmt::format("{}\"{}\"", known.empty() ? "" : ", ", reader_name(index));
  }
  fail("the pipeline has no reader named \"{}\" (it has: {}); pass `name=` to the reader", name,
       known.empty() ? "none" : known);
}

}  // namespace feedline
