#include "engine/checkpoint/checkpoint.h"

#include <nlohmann/json.hpp>

#include "base/random.h"
#include "feedline/error.h"
#include "feedline/iterator.h"
#include "feedline/source.h"
#include "fixtures/fuzzing/target.h"

namespace feedline::fuzzing {
namespace {

using Iterators = std::vector<std::unique_ptr<Iterator>>;

/// Of one shard in three, with this very file for each of eleven samples.
Node read_labels(bool stick_to_shard) {
  return call("readers.file", {},
              {{"files", Texts(11, THIS_FOLDER "/checkpoint.cc")},
               {"name", "Reader"},
               {"random_shuffle", true},
               {"num_shards", std::int64_t{3}},
               {"stick_to_shard", stick_to_shard}})[1];
}

Node count_to_seven() {
  const SampleCallback give = [](const SampleInfo& info, SampleWriter& out) {
    if (info.idx_in_epoch >= 7) return false;
    out.add(0, TensorView::of(&info.idx_in_epoch, {}));
    return true;
  };
  return external_source({give})[0];
}

Iterators make_iterators() {
  using enum LastBatchPolicy;
  Iterators iterators;
  const auto add = [&](const Node& output, const IteratorOptions& options) {
    const auto pipeline = std::make_shared<Pipeline>(
        std::vector{output},
        PipelineOptions{.batch_size = 3, .seed = 1, .hooks = {.warn = [](const std::string&) {}}});
    iterators.push_back(std::make_unique<Iterator>(std::vector{pipeline}, options));
  };
  for (const LastBatchPolicy policy : {kFill, kDrop, kPartial, kMask}) {
    add(read_labels(policy == kDrop), {.reader_name = "Reader", .policy = policy});
    add(count_to_seven(), {.size = 7, .policy = policy});
  }
  add(read_labels(false), {.size = 11, .policy = kFill});
  add(read_labels(false), {.size = 7});
  add(count_to_seven(), {.policy = kMask});
  return iterators;
}

/// Whether any iterator takes it.
bool restores(const std::string& text) {
  static const Iterators kIterators = make_iterators();
  const auto rules_in = [](const std::string& saved) {
    return decode(saved).iterator.value_or(IteratorPlace{}).rules;
  };
  static const Texts kRules = [&] {
    Texts rules;
    for (const auto& iterator : kIterators) rules.push_back(rules_in(iterator->checkpoints()[0]));
    return rules;
  }();
  const std::string rules = rules_in(text);
  bool restored = false;
  for (std::size_t i = 0; i < kIterators.size(); ++i) {
    // Refusals are slow, and most are for this. Format 1 has no rules until it is migrated.
    if (!rules.empty() && kRules[i] != rules) continue;
    Iterator& iterator = *kIterators[i];
    const Texts before = iterator.checkpoints();
    try {
      iterator.restore({text});
    } catch (const Error&) {
      require(iterator.checkpoints() == before, "a refusal changes nothing");
      continue;
    }
    restored = true;
    try {
      for (int step = 0; step < 3; ++step) {
        if (!iterator.next()) iterator.reset();
      }
    } catch (const Error&) {
      // As when it is restored to the last epoch that there can be.
    }
  }
  return restored;
}

bool decodes(std::string_view text) {
  Checkpoint checkpoint;
  try {
    checkpoint = decode(text);
  } catch (const Error&) {
    return false;
  }
  const std::string again = encode(checkpoint);
  require(encode(decode(again)) == again, "a checkpoint survives a round trip");
  return true;
}

/// With the checksum put right, since no fuzzer would guess it.
std::string resealed(std::string_view text) {
  auto json = nlohmann::json::parse(text, nullptr, false);
  if (!json.is_object()) return {};
  json.erase("checksum");
  json["checksum"] = hash_of_text(json.dump());
  return json.dump();
}

bool accepts_checkpoint(std::string_view text) {
  if (decodes(text)) return restores(std::string(text));
  const std::string sealed = resealed(text);
  return decodes(sealed) && restores(sealed);
}

/// As an iterator with these rules would have saved it in format 1.
std::string in_format_1(const std::string& text, const std::string& rules) {
  auto json = nlohmann::json::parse(text);
  json["feedline_checkpoint"] = 1;
  json["cursor"]["exact"] = false;
  json["iterator"]["rules"] = rules;
  return resealed(json.dump());
}

Texts checkpoint_seeds() {
  Texts seeds;
  for (const auto& iterator : make_iterators()) {
    iterator->next();
    seeds.push_back(iterator->checkpoints()[0]);
  }
  for (const char* rules : {"FILL by source", "FILL by size 11 over 1 pipeline(s)"}) {
    seeds.push_back(in_format_1(seeds[0], rules));
  }
  return seeds;
}

Texts checkpoint_strings() { return {"MASK by reader", "FILL by reader", "PARTIAL by reader"}; }

const Registration kCheckpoint("checkpoint",
                               {accepts_checkpoint, checkpoint_seeds, checkpoint_strings});

}  // namespace
}  // namespace feedline::fuzzing
