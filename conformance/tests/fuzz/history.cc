#include "history/history.h"

#include <algorithm>
#include <fstream>
#include <numeric>
#include <set>
#include <sstream>

#include "checker/checker.h"
#include "fixtures/fuzzing/target.h"
#include "history/json.h"

namespace feedline::conformance {
namespace {

using fuzzing::require;
using fuzzing::Texts;

void check_picture(const Picture& picture) {
  const std::size_t bins = picture.bins.size();
  for (const Picture::Panel& panel : picture.panels) {
    require(panel.absent.size() == bins && panel.repeated.size() == bins, "a panel has every bin");
    require(std::ranges::all_of(panel.absent, [](std::int64_t count) { return count >= 0; }),
            "no bin holds more samples than it has");
    for (const Picture::Lane& lane : panel.lanes) {
      require(std::reduce(lane.firsts.begin(), lane.firsts.end()) +
                      std::reduce(lane.repeats.begin(), lane.repeats.end()) <=
                  lane.rows,
              "a lane draws no more rows than it has");
    }
  }
}

bool accepts_history(std::string_view text) {
  std::istringstream history{std::string(text)};
  std::vector<Anomaly> anomalies;
  try {
    anomalies = judge(history);
  } catch (const Malformed& error) {
    require(std::string_view(error.what()).starts_with("line "), "a refusal names the line");
    return false;
  }
  std::set<std::string> kinds;
  for (const Anomaly& anomaly : anomalies) {
    require(kinds.insert(anomaly.kind).second, "each kind is reported once");
    require(anomaly.witness.line <= std::ranges::count(text, '\n') + 1, "a witness is a line");
    if (anomaly.picture) check_picture(*anomaly.picture);
  }
  return true;
}

std::string header_with(std::vector<Promise> promises) {
  return encode(Header{.history = kFormatVersion, .promises = std::move(promises)});
}

/// Two epochs of twelve samples, on each rank.
std::string two_epochs(Workload workload, bool keyed) {
  std::string text;
  for (workload.rank = 0; workload.rank < workload.ranks; ++workload.rank) {
    const int loader = workload.rank;
    text += encode(Event{{Call::kOpen, loader, workload}});
    for (int epoch = 0; epoch < 2; ++epoch) {
      for (Id first = 6 * loader; first < 12; first += 6 * workload.ranks) {
        Batch batch;
        for (Id id = first; id < first + 6; ++id) {
          keyed ? batch.keys.push_back(std::to_string(id)) : batch.ids.push_back(id * 5 % 12);
        }
        text += encode(Event{{Call::kNext, loader}, {.batches = {batch}}});
      }
      text += encode(Event{{Call::kNext, loader}, {Outcome::kStop}});
      text += encode(Event{{Call::kReset, loader}});
    }
  }
  return text;
}

/// Every member of a request and of a reply, for the fuzzer to change.
std::string every_member() {
  const Batch batch{.ids = {0, 1},
                    .outputs = {{"int64", "", {{4}, {4}}, {1019980606, 3116996750}}},
                    .positions = {{0, 0, 0, 0}, {1, 1, 0, 0}},
                    .valid = {true, true},
                    .draws = {{5}, {6}}};
  const Workload workload{.size = 4, .hold = true, .batch_size = 2};
  std::string text;
  for (const Event& event : std::vector<Event>{
           {{Call::kOpen, 0, workload}, {.warnings = {"careful"}}},
           {{Call::kLength, 0}, {.length = 2}},
           {{Call::kNext, 0}, {.batches = {batch}}},
           {{Call::kSave, 0}, {.state = "a"}},
           {{Call::kPool, 0}, {.started = true, .workers = {7}, .survivors = {7}}},
           {{Call::kRehash, 0}, {.held = {batch}}},
           {{Call::kSkipped, 0}, {.skipped = {"sample 0"}}},
           {{Call::kGather, 0}, {.gathered = {0, 1, 2, 3}}},
           {{Call::kOpen, 1, workload}},
           {{.call = Call::kRestore, .loader = 1, .epoch = 0, .step = 1, .saved = "a"}},
           {{Call::kNext, 1}, {.batches = {batch}}},
           {{Call::kNext, 1}, {Outcome::kStop}},
           {{Call::kMeasure}, {.usage = Usage{5, 1 << 20}, .leftovers = {"a"}}}}) {
    text += encode(event);
  }
  return text;
}

Texts history_seeds() {
  using enum Promise;
  const Workload sharded{.size = 12, .shuffle = true, .ranks = 2, .batch_size = 6};
  const Workload keyed{.identity = Identity::kIds, .ranks = 2};
  const Workload single{.size = 12, .shuffle = true, .batch_size = 6};
  const std::string end = encode(Event{});
  std::vector<Promise> all(names(Promise{}).size());
  std::ranges::generate(all, [next = 0]() mutable { return static_cast<Promise>(next++); });
  const std::string audit = header_with({kPartition, kSteps, kShuffle});
  Texts seeds{audit + two_epochs(sharded, false) + end, audit + two_epochs(keyed, true) + end,
              header_with(all) + two_epochs(single, false) + end,
              header_with(all) + every_member() + end};
  for (const char* name : {"/v1-clean.jsonl", "/v1-early-error.jsonl"}) {
    std::ifstream file(HISTORIES + std::string(name));
    seeds.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  return seeds;
}

template <typename... Enums>
Texts names_of() {
  Texts words;
  (std::ranges::copy(names(Enums{}), std::back_inserter(words)), ...);
  return words;
}

const fuzzing::Registration kHistory(
    "history", {accepts_history, history_seeds,
                names_of<Promise, Call, Outcome, SourceKind, Cycle, Mishap, Draws, Start, EpochEnd,
                         Policy, Element, Identity, Pairing, Filing>});

}  // namespace
}  // namespace feedline::conformance
