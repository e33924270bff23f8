#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "feedline/graph.h"
#include "feedline/schema.h"

namespace feedline {

struct SourceDefinition;

/// A vertex of the graph: an operator with its validated arguments, or an external source.
struct OperatorCall {
  /// Null for an external source.
  const Schema* schema = nullptr;
  std::shared_ptr<const SourceDefinition> source;
  std::string name;
  std::vector<Node> inputs;
  /// In place of `inputs`, under Schema::takes_readers: the first output of each reader.
  std::vector<Node> readers;
  /// The arguments that were given, except hints, under the schema's names and in its types.
  ArgumentMap arguments;
  /// That of a reader or of a source, and in a source's case the number of its samples.
  std::optional<Order> order;
  std::int64_t samples = 0;
  std::optional<std::int64_t> seed;
  /// A negative `seed` argument. Such calls follow the pipeline's seed; equal ones share draws.
  std::optional<std::int64_t> negative_seed;
  /// The calls of one `call_each` share this token, and so draw the same random numbers.
  std::shared_ptr<const void> draw_group;
  /// The call runs only for the samples for which this has been set.
  std::optional<Node> guard;
  std::size_t num_outputs = 1;
  bool on_gpu = false;

  /// The positional inputs, then the per-sample arguments in order of name, then the guard.
  std::vector<Node> all_inputs() const;
  /// For messages: `readers.file "Reader"`.
  std::string label() const;
};

std::vector<Node> outputs_of(OperatorCall call);

/// Throws Error if the node is from a branch that does not enclose the one that `guard` opens.
void require_in_reach(const Node& node, std::optional<Node> guard);

/// Throws Error if a reader was given any of DALI's arguments that an Order takes the place of.
void refuse_shard_arguments(const OperatorCall& reader);

/// The argument of this name or alias, or null.
const ArgumentSchema* find_argument(const Schema& schema, std::string_view name);

}  // namespace feedline
