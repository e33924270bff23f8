#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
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
    /// Rows of `ids` up to the end of this step.
    std::int64_t end;
    /// Its own rows, those marked as padding included.
    std::int64_t rows;
  };

  /// The step that holds `ids[row]`.
  std::int64_t step_of(std::int64_t row) const;
  /// One past the last step is the share's last event.
  Witness at_step(std::int64_t step) const;

  int rank = 0;
  /// Its last event.
  Witness last;
  /// Without the rows marked as padding.
  Ids ids;
  /// By row: whether any rank gave that sample earlier in the epoch, all going at the same pace.
  std::vector<bool> repeats;
  std::vector<Step> steps;
  std::optional<std::int64_t> length;
  bool stopped = false;
  /// Whether it went on from a saved state, and so lacks its beginning.
  bool resumed = false;
  /// Whether the script took a look at one batch before it began.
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

  /// By rank. One that never reached this epoch has an empty share.
  std::vector<Share> shares;
  std::int64_t rows = 0;
  /// The samples given, once each and sorted.
  Ids samples;
  /// How many samples came once, twice and so on.
  std::map<std::int64_t, std::int64_t> samples_by_copies;
  /// Repeats that a rank had given itself, and not just another rank.
  std::int64_t own_repeats = 0;
  std::optional<Repeat> first_repeat;
};

/// The loaders that share one data set: the nth opened for each rank.
struct Job {
  int ranks() const { return workload.ranks * workload.shards; }
  /// As its user knows it.
  std::string spell(Id id) const;
  std::string spell(const Ids& ids) const;

  Workload workload;
  std::vector<Epoch> epochs;
  /// If samples have keys, these are they, sorted, and an id is a place among them.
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
    /// By epoch and rank: only those that the history has shown.
    std::map<std::pair<std::size_t, int>, Share> shares;
    std::unordered_map<std::string, Id> ids_by_key;
    bool has_ids = false;
  };
  struct Place {
    std::size_t draft = 0;
    std::size_t epoch = 0;
  };

  /// The jobs that have one number of ranks and one of shards.
  struct Series {
    std::vector<std::size_t> drafts;
    std::map<int, std::size_t> opened_by_rank;
  };

  void open(const Moment& now);
  static Job finish(Draft draft, Allowance& allowance);
  static void add_step(const Moment& now, const Batch& batch, Draft& draft, Share& share);

  std::vector<Draft> drafts_;
  std::vector<Job> jobs_;
  std::map<int, Place> places_by_loader_;
  std::map<std::pair<int, int>, Series> series_;
};

/// A check that judges each job once the history has ended.
class JobCheck final : public Check {
 public:
  using Judge = void (*)(const Job& job, const Moment& end);

  explicit JobCheck(Judge judge) : judge_(judge) {}
  void observe(const Moment& now) override;

 private:
  Judge judge_;
};

/// A share of `epoch` that stopped at once, though its rank had run before. Null if there is none.
const Share* never_restarted(const Job& job, std::size_t epoch);

}  // namespace feedline::conformance
