#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/call.h"
#include "engine/graph/operator.h"
#include "engine/graph/reader.h"
#include "engine/order/job_order.h"

namespace feedline {

/// One call of the graph. Each sample keeps its values in numbered slots, one per output.
struct PlannedCall {
  const OperatorCall* call = nullptr;
  /// Slots, in the order of OperatorCall::all_inputs.
  std::vector<std::size_t> inputs;
  std::size_t first_output = 0;
  /// Numbers the calls that can draw random numbers, from 1. Checkpoints hash it.
  std::uint64_t id = 0;
  /// The id whose random streams it uses: its own, or that of the first call it is paired with.
  std::uint64_t stream = 0;
  /// For messages. A fused operator also names those whose work it does.
  std::string label;

  // Set by Plan::instantiate.
  std::unique_ptr<Operator> op;
  const Reader* reader = nullptr;
  /// Set for a reader, and for a source that follows the job's order.
  std::shared_ptr<const SampleOrder> order;
  /// Set for readers whose order in DALI ignores seeds, since scripts expect those to stay in step.
  /// It points to the first such reader, whose order they all take.
  const PlannedCall* in_step_with = nullptr;
  /// The consumer to which output 0 may be passed on as Deferred, or null.
  const PlannedCall* fused_into = nullptr;
  /// Whether output 0 is needed only on the GPU.
  bool uploads = false;

  /// The key from which the call's random streams are derived. Calls with the same seed draw the
  /// same numbers, which is how an image and its mask get the same crop.
  std::uint64_t key(std::uint64_t pipeline_seed) const {
    return call->seed ? hash_of({static_cast<std::uint64_t>(*call->seed), 0})
                      : hash_of({pipeline_seed, stream});
  }
};

/// Operators that each sample runs through on one thread, then operators on the whole batch.
struct Stage {
  std::vector<const PlannedCall*> per_sample;
  std::vector<const PlannedCall*> per_batch;
  /// These come last, on the thread that asks for the batch.
  std::vector<const PlannedCall*> on_caller;
  /// The slots that no output and no later operator needs, once a sample's chain has run.
  std::vector<std::size_t> spent;
};

/// The calls that the outputs depend on, producers first. Immutable once instantiated.
struct Plan {
  /// Opens nothing. Throws Error if two calls have one name.
  explicit Plan(std::vector<Node> graph);

  /// Takes an operator for each of `operators`, and arranges them in stages. It may be tried again
  /// if it throws.
  /// `settled` is the given_order(), if any, with its seed, its rank and its world size.
  void instantiate(std::vector<std::unique_ptr<Operator>> created, std::int64_t batch_size,
                   bool fuse, const std::optional<Order>& settled);

  /// Requires one of `operators`.
  std::size_t index_of(const PlannedCall& planned) const { return &planned - operators.data(); }
  /// The name that the reader of this index was given, or else one made from the index.
  std::string reader_name(std::size_t index) const;
  /// The index of the reader with this name. Throws Error, listing the readers, if there is none.
  std::size_t find_reader(std::string_view name) const;

  std::vector<Node> nodes;
  std::vector<PlannedCall> sources;
  std::vector<PlannedCall> operators;
  /// The slot of each node.
  std::vector<std::size_t> outputs;
  std::size_t slots = 0;
  bool wants_gpu = false;
  bool delivers_on_gpu = false;

  std::vector<Stage> stages;
  std::vector<const PlannedCall*> readers;
  /// Null unless the graph was given an Order.
  std::shared_ptr<const JobOrder> order;
};

/// The Order of the graph's readers and sources. Throws Error if they have several.
std::optional<Order> given_order(const Plan& plan);
/// Sets the `order` of the plan and of the calls that follow it. Requires the readers. Throws Error
/// if one of those was not given it, or if their numbers of samples differ.
void follow_order(Plan& plan, const Order& order, std::int64_t batch_size);

/// Sets each call's `stream`. Requires the ids.
void pair_draws(Plan& plan);
/// Sets each reader's `in_step_with`. Requires the orders.
void pair_readers(Plan& plan);

/// Fuses each operator that can defer its output into its only consumer, if that consumer accepts
/// deferred input. The GPU's kernel counts as such a consumer.
void fuse_operators(Plan& plan);

}  // namespace feedline
