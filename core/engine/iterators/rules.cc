#include "engine/iterators/rules.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <tuple>
#include <utility>

#include "base/arithmetic.h"
#include "base/fail.h"
#include "engine/order/shards.h"
#include "engine/sources/definition.h"

namespace feedline {
namespace {

using Extent = EpochRules::Extent;

constexpr std::array<std::string_view, 4> kPolicyNames = {"FILL", "DROP", "PARTIAL", "MASK"};
constexpr std::int64_t kLargestSize = std::int64_t{1} << 58;

void require(bool condition, std::string_view message) {
  if (!condition) fail<ErrorKind::kAssertion>("{}", message);
}

std::string length_of(const ReaderMeta& reader) {
  if (reader.number_of_shards == 1) return fmt::format("{} samples", reader.epoch_size);
  return fmt::format("{} samples in {} shards", reader.epoch_size, reader.number_of_shards);
}

/// The readers of one pipeline advance together, so a shorter one would wrap round and mispair.
void require_one_length(const Plan& plan) {
  const PlannedCall& first = *plan.readers.front();
  for (const PlannedCall* other : plan.readers) {
    const std::string own = length_of(first.order->meta());
    const std::string theirs = length_of(other->order->meta());
    if (own == theirs) continue;
    fail<ErrorKind::kAssertion>(
        "the readers differ in length: {} has {}, but {} has {}. To pair their samples, give them "
        "equal lists and shards; otherwise say with `reader_name` which of them sets the epoch",
        first.label, own, other->label, theirs);
  }
}

void require_agreement(const std::vector<ReaderMeta>& readers, bool exact) {
  const ReaderMeta& first = readers.front();
  for (const ReaderMeta& other : readers) {
    if (length_of(other) != length_of(first)) {
      fail<ErrorKind::kAssertion>("the pipelines' readers differ in length: {}, and {}",
                                  length_of(first), length_of(other));
    }
    require(other.stick_to_shard == first.stick_to_shard &&
                (exact || other.pad_last_batch == first.pad_last_batch),
            "the pipelines' readers must agree in `pad_last_batch` and `stick_to_shard`");
  }
}

/// Pipelines that read one shard are paired, and would drift apart if one gave a row more.
void require_equal_parts(const EpochRules& rules) {
  const auto same_shard = [&](const ReaderMeta& reader) {
    return reader.shard_id == rules.readers.front().shard_id;
  };
  if (std::ranges::count_if(rules.readers, same_shard) == 1) return;
  require_agreement(rules.readers, rules.exact());
  require(!rules.exact() || rules.size % rules.pipelines == 0,
          "`size` counts the rows of all the pipelines, so it must be a multiple of their number");
}

SourceKinds sources_of(const std::vector<const Plan*>& plans, bool has_hook) {
  SourceKinds kinds{.any = has_hook};
  for (const Plan* plan : plans) {
    for (const PlannedCall& planned : plan->sources) {
      const SourceDefinition& source = *planned.call->source;
      kinds.any = true;
      kinds.restarts |= source.rewinds() && !source.cycles_quietly();
      kinds.batched |= is_batched(source.source);
      kinds.iterable |= source.iterable() != nullptr;
    }
  }
  return kinds;
}

/// Whether counting `size` rows, as DALI's FILL and DROP do, takes a pass over the shards.
bool counts_one_pass(const EpochRules& rules) {
  const ReaderMeta& reader = rules.readers.front();
  return ceil_div(rules.size, rules.pipelines * rules.batch_size) ==
         batches_per_pass(reader, rules.batch_size);
}

/// Pipelines of one iterator are either ranks or paired, and both need one sequence.
EpochRules ordered(EpochRules rules, const std::vector<const Plan*>& plans) {
  const auto traits = [](const JobOrder& order) {
    return std::tuple(order.seed(), order.facts().fingerprint, order.meta().number_of_shards);
  };
  for (const Plan* plan : plans) {
    require(plan->order && plans[0]->order && traits(*plan->order) == traits(*plans[0]->order),
            "an iterator's pipelines must have equally many samples, and orders that differ only "
            "in `rank`. An order without a `seed` takes its pipeline's");
    rules.orders.push_back(plan->order);
  }
  require(rules.size < 0 || means_whole_shard(rules.size, rules.orders[0]->meta(), rules),
          "the order sets the length of an epoch; in place of `size`, give it an `epoch_size`");
  rules.extent = Extent::kOrder;
  rules.whole_shard = true;
  return rules;
}

}  // namespace

void validate(const Pipelines& pipelines, const IteratorOptions& options) {
  require(!pipelines.empty(), "an iterator needs at least one pipeline");
  for (const auto& pipeline : pipelines) {
    require(pipeline->batch_size() == pipelines[0]->batch_size(),
            "all pipelines of an iterator must have the same batch size");
    require(std::ranges::count(pipelines, pipeline) == 1, "a pipeline is listed twice");
  }
  require(options.size != 0, "`size` cannot be 0");
  require(options.size <= kLargestSize, "`size` cannot be over 2**58");
  require(options.reader_name.empty() || (options.size < 0 && !options.last_batch_padded),
          "`reader_name` takes the place of `size` and `last_batch_padded`; leave them out");
}

bool means_whole_shard(std::int64_t size, const ReaderMeta& reader, const EpochRules& rules) {
  const std::int64_t shards = reader.number_of_shards;
  const std::int64_t shortest = reader.epoch_size / shards;
  const std::int64_t longest = ceil_div(reader.epoch_size, shards);
  // Of one shard, of the iterator's, or of them all.
  return std::ranges::any_of(std::array{std::int64_t{1}, rules.pipelines, shards}, [&](auto count) {
    const std::int64_t least = count == shards ? reader.epoch_size : shortest * count;
    const std::int64_t padded = round_up(longest, rules.batch_size) * count;
    const bool rounded = size == shortest * count || (size >= least && size <= longest * count);
    return rounded || size == padded;
  });
}

EpochRules rules_for(const IteratorOptions& options, const std::vector<const Plan*>& plans,
                     std::int64_t batch_size, bool has_hook, bool whole_shard) {
  EpochRules rules{.policy = options.policy,
                   .extent = options.size > 0 ? Extent::kSize : Extent::kSource,
                   .size = options.size,
                   .last_batch_padded = options.last_batch_padded,
                   .batch_size = batch_size,
                   .pipelines = std::ssize(plans),
                   .sources = sources_of(plans, has_hook)};
  const bool named = !options.reader_name.empty();
  if (std::ranges::any_of(plans, [](const Plan* plan) { return plan->order != nullptr; })) {
    if (named) plans[0]->find_reader(options.reader_name);
    return ordered(std::move(rules), plans);
  }
  if (!named &&
      std::ranges::any_of(plans, [](const Plan* plan) { return plan->readers.empty(); })) {
    require(options.size > 0 || plans.size() == 1 || options.policy == LastBatchPolicy::kMask,
            "with several pipelines that are not all read by readers, give `size`");
    return rules;
  }

  rules.whole_shard = whole_shard || options.size < 0;
  for (const Plan* plan : plans) {
    const std::size_t index = named ? plan->find_reader(options.reader_name) : 0;
    rules.reader_indices.push_back(static_cast<std::int64_t>(index));
    rules.readers.push_back(plan->readers[index]->order->meta());
    if (!named) require_one_length(*plan);
  }
  rules.whole_shard |= means_whole_shard(options.size, rules.readers.front(), rules);
  if (!rules.whole_shard) {
    require_equal_parts(rules);
    return rules;
  }
  require_agreement(rules.readers, rules.exact());
  if (rules.exact() || rules.size < 0 || !counts_one_pass(rules)) rules.extent = Extent::kShard;
  return rules;
}

std::string describe(const EpochRules& rules) {
  if (rules.extent == Extent::kOrder) return "by order";  // A restore may change the policy.
  const std::string_view policy = kPolicyNames.at(static_cast<std::size_t>(rules.policy));
  if (rules.extent == Extent::kShard) return fmt::format("{} by reader", policy);
  if (rules.extent == Extent::kSource) return fmt::format("{} by source", policy);
  return fmt::format("{} by size {} over {} pipeline(s){}", policy, rules.size, rules.pipelines,
                     rules.last_batch_padded ? ", padded" : "");
}

EpochRules described_by(const std::string& text, EpochRules rules) {
  rules.size = -1;
  std::sscanf(text.c_str(), "%*s by size %18" SCNd64, &rules.size);
  rules.last_batch_padded = text.ends_with(", padded");
  for (std::size_t policy = 0; policy < kPolicyNames.size(); ++policy) {
    for (const Extent extent : {Extent::kSource, Extent::kShard, Extent::kSize}) {
      rules.policy = static_cast<LastBatchPolicy>(policy);
      rules.extent = extent;
      if (extent == Extent::kSize && (rules.size <= 0 || rules.size > kLargestSize)) continue;
      if (extent == Extent::kShard && rules.readers.empty()) continue;
      if (describe(rules) == text) return rules;
    }
  }
  fail("cannot restore the checkpoint: its iterator was {:?}, which these pipelines cannot be",
       text);
}

}  // namespace feedline
