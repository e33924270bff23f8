#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <type_traits>

#include "base/fail.h"
#include "engine/checkpoint/checkpoint.h"
#include "engine/graph/value.h"
#include "engine/sources/definition.h"

namespace feedline {
namespace {

/// Spells a value without regard to its type, so that the hash survives a change of schema.
std::string spell(const Value& value) {
  if (const auto numbers = numbers_in(value)) {
    return fmt::format("{:.17g}", fmt::join(*numbers, ","));
  }
  return std::visit(
      []<typename T>(const T& held) -> std::string {
        if constexpr (std::is_enum_v<T>) return fmt::format("{}", static_cast<int>(held));
        if constexpr (std::is_same_v<T, std::string>) return held;
        if constexpr (std::is_same_v<T, std::vector<std::string>>) {
          return fmt::format("{}", fmt::join(held, ","));
        }
        if constexpr (std::is_same_v<T, std::vector<DType>>) {
          std::string names;
          for (const DType dtype : held) names += fmt::format("{},", name_of(dtype));
          return names;
        }
        return std::is_same_v<T, Node> ? "node" : "";
      },
      value);
}

/// Defaults are left out, so that neither spelling one nor a new argument changes the text.
std::string spell(const OperatorCall& call) {
  if (call.source)
    return fmt::format("source:{}:{}", is_batched(call.source->source), call.num_outputs);
  std::string text = call.schema->name;
  for (const auto& [name, value] : call.arguments) {
    const ArgumentSchema& argument = *find_argument(*call.schema, name);
    if (argument.locates) continue;
    if (const std::string given = spell(value); given != spell(argument.default_value)) {
      text += fmt::format(" {}={}", name, given);
    }
  }
  for (const Node& reader : call.readers) text += fmt::format(" ({})", spell(reader.call()));
  return text;
}

/// Each value is hashed from those it is made of, so slot numbers play no part.
std::uint64_t graph_hash(const Plan& plan) {
  std::vector<std::uint64_t> hashes(plan.slots);
  for (const auto* calls : {&plan.sources, &plan.operators}) {
    for (const PlannedCall& planned : *calls) {
      if (planned.call->schema != nullptr && planned.call->schema->is_identity) {
        hashes[planned.first_output] = hashes[planned.inputs[0]];
        continue;
      }
      std::uint64_t hash = hash_of({hash_of_text(spell(*planned.call)), planned.id});
      for (const std::size_t slot : planned.inputs) hash = hash_of({hash, hashes[slot]});
      for (std::size_t i = 0; i < planned.call->num_outputs; ++i) {
        hashes[planned.first_output + i] = hash_of({hash, i});
      }
    }
  }
  std::uint64_t hash = 0;
  for (const std::size_t slot : plan.outputs) hash = hash_of({hash, hashes[slot]});
  return hash;
}

[[noreturn]] void refuse(const std::string& reason) {
  fail("cannot restore the checkpoint: {}", reason);
}

void require_same(std::int64_t saved, std::int64_t own, std::string_view what) {
  if (saved != own)
    refuse(fmt::format("its {} is {}, but this pipeline's is {}", what, saved, own));
}

void require_same_graph_and_data(const Identity& saved, const Identity& own) {
  if (saved.graph != own.graph) refuse("it is of a graph with other operators or arguments");
  if (saved.data != own.data)
    refuse("it is of other data: the files, their order or labels differ");
}

/// All ranks take the saved seed, so that they go on with the saved sequence.
Cursor resume_order(const JobOrder& order, const Identity& own, const Checkpoint& saved) {
  require_same(saved.identity.samples, own.samples, "number of samples in the data");
  require_same_graph_and_data(saved.identity, own);
  if (saved.identity.order != own.order) {
    refuse(
        "its order had another `shuffle`, `epoch_size`, `block`, `lanes` or `window`, or other "
        "`weights` or another `seed` for them");
  }
  if (saved.cursor.rows > order.facts().length) refuse("it is damaged");
  Cursor cursor = start_of(saved.cursor.reader_epoch, Tail::kAsGiven);
  cursor.seed = saved.cursor.seed;
  cursor.batch.iteration = saved.cursor.batch.iteration;
  cursor.rows = saved.cursor.rows;
  return cursor;
}

}  // namespace

Identity identity_of(const Plan& plan, const PipelineOptions& options, bool unseeded) {
  Identity identity{.graph = graph_hash(plan)};
  for (const PlannedCall* planned : plan.readers) {
    identity.data = hash_of({identity.data, planned->reader->fingerprint()});
  }
  if (plan.order) {
    identity.order = plan.order->facts().fingerprint;
    identity.samples = plan.order->facts().samples;
    return identity;
  }
  identity.batch_size = options.batch_size;
  identity.rank = options.rank;
  identity.unseeded = unseeded;
  for (const PlannedCall* planned : plan.readers) {
    identity.reader_seeds = hash_of(
        {identity.reader_seeds, static_cast<std::uint64_t>(planned->call->seed.value_or(-1))});
  }
  if (!plan.readers.empty()) {
    const ReaderMeta& meta = plan.readers.front()->order->meta();
    identity.samples = meta.epoch_size;
    identity.shards = meta.number_of_shards;
    identity.shard = meta.shard_id;
  }
  return identity;
}

Cursor resume_point(const Plan& plan, const Checkpoint& current, const Checkpoint& saved) {
  for (const PlannedCall& source : plan.sources) {
    if (source.call->source->iterable() == nullptr && !source.call->source->is_fed()) continue;
    refuse(source.label +
           " is an iterable, a generator, a callable of no argument or fed by hand, so it would "
           "start over. Make it a callable that takes a SampleInfo or a BatchInfo");
  }
  const Identity& own = current.identity;
  const Identity& theirs = saved.identity;
  if ((theirs.order != 0) != (own.order != 0)) {
    refuse(own.order != 0 ? "it was saved without an `order`. Finish its epoch with the arguments "
                            "that it had, or load only the model and call set_epoch"
                          : "it was saved with an `order`; give the same one here");
  }
  if (plan.order) return resume_order(*plan.order, own, saved);
  require_same(theirs.batch_size, own.batch_size, "batch size");
  if (theirs.samples != 0 && own.samples != 0) {
    require_same(theirs.samples, own.samples, "number of samples in the data");
    require_same(theirs.shards, own.shards, "number of shards");
  }
  require_same_graph_and_data(theirs, own);

  const bool same_rank = own.samples != 0 && theirs.shard == own.shard && theirs.rank == own.rank;
  if (same_rank && theirs.reader_seeds != own.reader_seeds) refuse("a reader's `seed` has changed");
  if (own.shards > 1 && theirs.unseeded != own.unseeded) {
    refuse(theirs.unseeded ? "it was saved without a pipeline `seed`; leave it out here too"
                           : "it was saved with a pipeline `seed`; give the same one here");
  }
  // The other ranks cannot tell from this checkpoint that their own seeds have changed too, and
  // would finish the epoch in another order.
  const bool follows_seed = std::ranges::any_of(plan.readers, [](const PlannedCall* reader) {
    return reader->order->shuffle() != SampleOrder::Shuffle::kNone && !reader->call->seed;
  });
  if (same_rank && own.shards > 1 && follows_seed && !own.unseeded &&
      saved.cursor.seed != current.cursor.seed) {
    refuse(
        fmt::format("it was saved with the pipeline `seed` {}, but this one's is {}; give each "
                    "rank the seed that it had",
                    saved.cursor.seed, current.cursor.seed));
  }
  if (saved.cursor.epoch_reader >= std::ssize(plan.readers)) refuse("it is damaged");
  Cursor cursor = saved.cursor;
  // Scripts give each rank its own seed, which another rank's checkpoint must not replace.
  if (!own.unseeded && !same_rank) {
    cursor.seed = current.cursor.seed;
    cursor.seed_orders_pairs = true;
  }
  return cursor;
}

}  // namespace feedline
