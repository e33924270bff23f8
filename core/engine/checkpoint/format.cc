#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "engine/checkpoint/checkpoint.h"

// One JSON object. Its checksum is of the rest of it, dumped with sorted keys and no white space.
namespace feedline {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Identity, graph, data, order, batch_size, samples, shards,
                                   listed_as_format_1, shard, rank, unseeded, reader_seeds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BatchInfo, iteration, epoch_idx)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cursor, seed, batch, ended, reader_epoch, rows, rows_taken, tail,
                                   epoch_rows, epoch_reader, seed_orders_pairs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IteratorPlace, rules, inherited_rules, epoch, origin, step,
                                   counted, mid_pass, ended)

namespace {

constexpr const char* kVersionKey = "feedline_checkpoint";
constexpr int kVersion = 3;
constexpr std::size_t kMostBytes = 4096;

bool in_range(const Checkpoint& checkpoint) {
  const auto within = [](std::int64_t value, std::int64_t most) {
    return value >= 0 && value <= most;
  };
  const Cursor& cursor = checkpoint.cursor;
  const IteratorPlace place = checkpoint.iterator.value_or(IteratorPlace());
  const std::int64_t most_steps =
      kMostRows / std::max<std::int64_t>(checkpoint.identity.batch_size, 1);
  return within(cursor.batch.iteration, most_steps) && within(cursor.batch.epoch_idx, kLastEpoch) &&
         within(cursor.reader_epoch, kLastEpoch) && within(cursor.rows, kMostRows) &&
         within(cursor.rows_taken, checkpoint.identity.batch_size) &&
         cursor.tail <= Tail::kDropped && within(cursor.epoch_rows, kMostRows) &&
         within(place.epoch, kLastEpoch) && within(place.origin, place.epoch) &&
         within(place.step, most_steps) && within(place.counted, kMostRows);
}

/// The iterator finishes the migration, in iterators/migration.cc, as only it knows its rules.
void migrate_from_format_1(nlohmann::json& json) {
  const bool iterated = json.contains("iterator");
  json.at("identity")["listed_as_format_1"] = true;
  nlohmann::json& cursor = json.at("cursor");
  const Tail usual = iterated ? Tail::kFull : Tail::kAsGiven;
  cursor.update({{"tail", cursor.at("exact").get<bool>() ? Tail::kPadded : usual},
                 {"rows_taken", 0},
                 {"epoch_rows", 0},
                 {"epoch_reader", -1},
                 {"seed_orders_pairs", true}});
  if (!iterated) return;
  nlohmann::json& place = json["iterator"];
  place.update({{"inherited_rules", place.at("rules")}, {"rules", ""}, {"mid_pass", false}});
}

}  // namespace

std::string encode(const Checkpoint& checkpoint) {
  nlohmann::json json = {
      {kVersionKey, kVersion}, {"identity", checkpoint.identity}, {"cursor", checkpoint.cursor}};
  if (checkpoint.iterator) json["iterator"] = *checkpoint.iterator;
  json["checksum"] = hash_of_text(json.dump());
  return json.dump();
}

Checkpoint decode(std::string_view text) try {
  if (text.size() > kMostBytes) fail("it is far too long to be one of feedline's");
  bool has_real = false;  // Converting one to an integer is undefined if it does not fit.
  const auto note = [&](int /*depth*/, auto /*event*/, const nlohmann::json& value) {
    has_real |= value.is_number_float();
    return true;
  };
  auto json = nlohmann::json::parse(text, note, false);
  if (json.is_discarded() && (text.empty() || text.starts_with('{')))
    fail("it is cut off or damaged");
  if (!json.is_object() || !json.contains(kVersionKey)) fail("it is not one of feedline's");
  if (has_real) fail("it is damaged");
  const auto version = json[kVersionKey].get<std::int64_t>();
  if (version > kVersion) {
    fail("it has format version {}, newer than this release's {}; upgrade feedline", version,
         kVersion);
  }
  const nlohmann::json checksum = json["checksum"];
  json.erase("checksum");
  if (checksum != hash_of_text(json.dump())) fail("it is damaged");
  if (version == 1) migrate_from_format_1(json);
  if (version <= 2) json.at("identity")["order"] = 0;
  Checkpoint checkpoint{json.at("identity").get<Identity>(), json.at("cursor").get<Cursor>()};
  if (json.contains("iterator")) checkpoint.iterator = json["iterator"].get<IteratorPlace>();
  if (!in_range(checkpoint)) fail("it is damaged");
  return checkpoint;
} catch (const nlohmann::json::exception&) {
  fail("cannot restore the checkpoint: it is damaged");
} catch (const Error& error) {
  fail("cannot restore the checkpoint: {}", error.what());
}

}  // namespace feedline
