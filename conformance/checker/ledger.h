#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "checker/check.h"

// What every rank gave in every epoch. The checks that compare ranks or epochs read it at the end
// of the history, so the order in which the ranks' events arrive does not matter.
namespace feedline::conformance {

/// One rank's part of one epoch.
struct Share {
  struct Step {
    std::int64_t line;
    /// The index in `ids` just past this step's rows.
    std::int64_t end;
    /// The number of rows in this step, including padding.
    std::int64_t rows;
  };

  /// The step that holds `ids[row]`.
  std::int64_t step_of(std::int64_t row) const;
  /// Locates a step in the history. One past the last step gives the share's last event.
  Witness at_step(std::int64_t step) const;
  Ids ids_where(bool repeated) const;

  int rank = 0;
  /// Where the share's last event is in the history.
  Witness last;
  /// The delivered samples in order, without the rows marked as padding.
  Ids ids;
  /// For each row, whether any rank gave that sample earlier, taking the ranks to run in lockstep.
  std::vector<bool> repeats;
  std::vector<Step> steps;
  std::optional<std::int64_t> length;
  bool stopped = false;
  /// Whether it resumed from a checkpoint, and so lacks its first steps.
  bool resumed = false;
  /// Whether the script peeked at one batch before the epoch began.
  bool peeked = false;
  /// Whether its rank took a step in any earlier epoch.
  bool ran_before = false;
};

struct Epoch {
  /// A sample's first two copies.
  struct Repeat {
    Id id;
    int first_rank, rank;
    std::int64_t first_row, row;
  };

  /// Whether every rank ran from its start to its stop, or for as many steps as it announced.
  bool whole() const;
  std::int64_t number() const;

  /// Indexed by rank. A rank that never reached this epoch has an empty share.
  std::vector<Share> shares;
  std::int64_t rows = 0;
  /// The samples given, once each and sorted.
  Ids samples;
  /// How many samples came once, twice and so on.
  std::map<std::int64_t, std::int64_t> samples_by_copies;
  /// The number of repeats whose earlier copy came from the same rank.
  std::int64_t own_repeats = 0;
  std::optional<Repeat> first_repeat;
};

/// One run over a data set. The nth loader opened for each rank belongs to the nth job.
struct Job {
  int ranks() const { return workload.ranks * workload.shards; }
  /// Names samples for a message as their user knows them: by id, key or hash.
  std::string spell(Id id) const;
  std::string spell(const Ids& ids) const;

  Workload workload;
  std::vector<Epoch> epochs;
  /// The sorted keys, if samples are identified by text. An id is then an index into these.
  std::vector<std::string> keys;
};

class Ledger {
 public:
  /// Throws Malformed if a batch contradicts itself or its workload.
  void observe(const Moment& now);
  /// Empty until the end of the history.
  const std::vector<Job>& jobs() const { return jobs_; }

 private:
  struct Draft {
    Job job;
    /// Keyed by epoch and rank. Holds only the shares that appear in the history.
    std::map<std::pair<std::size_t, int>, Share> shares;
    std::unordered_map<std::string, Id> ids_by_key;
    bool has_ids = false;
  };
  struct Place {
    std::size_t draft = 0;
    std::size_t epoch = 0;
  };

  /// The jobs that have the same numbers of ranks and shards.
  struct Series {
    std::vector<std::size_t> drafts;
    std::map<int, std::size_t> opened_by_rank;
  };

  void open(const Moment& now);
  static Job finish(Draft draft, Budget& budget);
  static void add_step(const Moment& now, const Batch& batch, Draft& draft, Share& share);

  std::vector<Draft> drafts_;
  std::vector<Job> jobs_;
  std::map<int, Place> places_by_loader_;
  std::map<std::pair<int, int>, Series> series_;
};

/// A check that calls `kJudge` for each job once the history has ended.
template <void (*kJudge)(const Job& job, const Moment& end)>
class EachJob final : public Check {
 public:
  void observe(const Moment& now) override {
    for (const Job& job : now.ledger.jobs()) kJudge(job, now);
  }
};

/// Finds a share of `epoch` that stopped with no steps though its rank had run before, or null.
const Share* never_restarted(const Job& job, std::size_t epoch);

}  // namespace feedline::conformance
