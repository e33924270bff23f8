#pragma once

#include <concepts>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "checker/check.h"

// What every rank gave in every epoch. The checks that compare ranks or epochs read an epoch once
// all ranks have left it, so the order in which the ranks' events arrive does not matter. Of a
// user's job, only the latest epochs keep their rows. A scenario's are all judged at the end.
namespace feedline::conformance {

/// One rank's part of one epoch.
struct Share {
  struct Step {
    std::int64_t line;
    /// The index in `ids` just past this step's rows.
    std::int64_t end;
    /// The number of rows in this step, including padding.
    std::int64_t rows;
    std::optional<int> worker;
  };

  /// A part of a document.
  struct Piece {
    Id id;
    Span span;
    std::int64_t step;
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
  /// Each is as long as `ids` if every batch has it, and is empty otherwise: the hash of the row
  /// that holds the sample, the place of its file in Job::files, and the part of it that is there.
  std::vector<std::int64_t> content;
  std::vector<std::int32_t> files;
  std::vector<Span> spans;
  /// Takes the place of `spans` once the epoch is complete, as set_pieces_aside() describes.
  std::vector<Piece> pieces;
  /// Whether a row may hold several of `ids`, which then lists each row's in turn.
  bool packed = false;
  std::vector<Step> steps;
  /// The epoch that the job told its sampler or data set.
  std::optional<std::int64_t> told;
  /// What the job's gathers gave this rank, one after another: how many rows, and which if known.
  std::optional<std::int64_t> gathered_rows;
  Ids gathered;
  /// The line of the last gather.
  std::int64_t gather_line = 0;
  std::optional<std::int64_t> length;
  bool stopped = false;
  /// Whether it resumed from a checkpoint, and so lacks its first steps.
  bool resumed = false;
  /// Whether the script peeked at one batch before the epoch began.
  bool peeked = false;
  /// Whether its rank took a step in any earlier epoch.
  bool ran_before = false;
  /// Whether it is meant to equal a lower rank's share, and so is left out of the epoch's counts.
  bool is_replica = false;
};

/// Once it is no longer held, its `shares` and `samples` are empty. The rest stays.
struct Epoch {
  /// A sample's first two copies.
  struct Repeat {
    Id id;
    int first_rank, rank;
    std::int64_t first_row, row;
  };

  /// Whether every rank ran from its start to its stop, or for as many steps as it announced.
  bool whole() const { return is_whole; }
  std::int64_t number() const { return last.epoch; }

  /// Indexed by rank. A rank that never reached this epoch has an empty share.
  std::vector<Share> shares;
  bool is_whole = false;
  /// The last event of the first rank that reached it.
  Witness last;
  std::int64_t rows = 0;
  /// The most rows that any step has, and the most samples, which differ if rows are packed.
  std::int64_t widest_step = 0;
  std::int64_t fullest_step = 0;
  /// The samples given, once each and sorted, and their number.
  Ids samples;
  std::int64_t distinct = 0;
  /// How many samples came once, twice and so on.
  std::map<std::int64_t, std::int64_t> samples_by_copies;
  /// The number of repeats whose earlier copy came from the same rank.
  std::int64_t own_repeats = 0;
  std::optional<Repeat> first_repeat;
};

/// One run over a data set. The nth loader opened for each rank belongs to the nth job.
struct Job {
  int ranks() const { return workload.ranks * workload.shards; }
  /// The number of shares that the data is split into, since model-parallel ranks have one.
  int groups() const { return (ranks() - 1) / workload.intent.replicas + 1; }
  /// Whether it is a user's own job, and not one of a scenario.
  bool is_users() const { return workload.identity != Identity::kCounted; }
  /// The epochs that still have their rows, which are the last few of `epochs`.
  std::span<const Epoch> held() const { return std::span(epochs).subspan(first_held); }
  /// Names samples for a message as their user knows them: by id, key or hash.
  std::string spell(Id id) const;
  std::string spell(const Ids& ids) const;
  /// The id as its own rank gave it.
  Id own_id(Id id) const;

  /// Counts the history's jobs, from 0.
  std::size_t number = 0;
  Workload workload;
  /// Those that are complete so far.
  std::vector<Epoch> epochs;
  std::size_t first_held = 0;
  /// The keys, if samples are identified by text. An id is then an index into these, and never
  /// changes. They are sorted, except that those which a later epoch adds follow the earlier ones.
  std::vector<std::string> keys;
  /// The names of the files that rows came from, in the order they were first seen.
  std::vector<std::string> files;
  /// The ranks' Workload::listing, once each. An id's high bits are the place of its rank's here.
  std::vector<std::string> listings;
};

class Ledger {
 public:
  /// The epochs of a job, from `begin` up to `end`, that the latest event made ready to judge.
  struct Due {
    std::size_t job = 0;
    std::size_t begin = 0;
    std::size_t end = 0;
    /// Whether the job is over.
    bool is_last = false;
  };

  /// Throws Malformed if a batch contradicts itself or its workload.
  void observe(const Moment& now);
  const std::vector<Job>& jobs() const { return jobs_; }
  const std::vector<Due>& due() const { return due_; }
  /// The job of the loader that an event names. Null if it names none, or one that is closed.
  const Job* job_of(const Moment& now) const;

 private:
  /// The part of a job that is still being read.
  struct Draft {
    /// Keyed by epoch and rank. Holds only the shares that appear in the history.
    std::map<std::pair<std::size_t, int>, Share> shares;
    std::unordered_map<std::string, Id> ids_by_key;
    /// The keys that Job::keys lacks so far, which have the ids that follow its own.
    std::vector<std::pair<const std::string, Id>*> new_keys;
    std::unordered_map<std::string, std::int32_t> places_by_file;
    bool has_ids = false;
    /// How many of its loaders have yet to open, and the epoch that each open one is in.
    int unopened = 0;
    std::multiset<std::size_t> places;
    /// The number of epochs that have been due.
    std::size_t judged = 0;
    bool is_over = false;
    /// Whether it goes on from an earlier job of the history.
    bool is_restart = false;
  };
  struct Place {
    std::size_t job = 0;
    std::size_t epoch = 0;
    /// What the job told the loader of this epoch.
    std::optional<std::int64_t> told;
  };

  /// The jobs that have the same numbers of ranks and shards.
  struct Series {
    std::vector<std::size_t> jobs;
    std::map<int, std::size_t> opened_by_rank;
  };

  void open(const Moment& now);
  void close(int loader, Budget& budget);
  void enter(const Moment& now, const Place& place);
  /// Completes the epochs that every rank has left, or all of them if the job is over.
  void advance(std::size_t number, bool is_over, Budget& budget);
  void let_go_of_judged_epochs();
  static Id id_of(const std::string& key, Draft& draft);
  static void number_new_keys(Job& job, Draft& draft);
  static void add_step(const Moment& now, const Batch& batch, Job& job, Draft& draft, Share& share);

  std::vector<Job> jobs_;
  /// One for each job. A deque, so that what `new_keys` points to is never copied.
  std::deque<Draft> drafts_;
  std::vector<Due> due_;
  std::map<int, Place> places_by_loader_;
  std::map<std::pair<int, int>, Series> series_;
};

/// Judges one job as its epochs complete. What it keeps must not grow with their number.
class JobCheck {
 public:
  virtual ~JobCheck() = default;
  /// Sees each event of the job's loaders as it is read, which is before its epoch is judged.
  virtual void observe(const Moment& /*now*/) {}
  /// Sees each epoch once, in order. Its rows are there, and so are those of the epoch before it
  /// and of the one after, if the job has one. `now` is any later event, so use report_epoch().
  virtual void judge_epoch(const Job& /*job*/, std::size_t /*index*/, const Moment& /*now*/) {}
  /// Follows the last epoch. To report what showed in an earlier one, keep a Moment::draft().
  virtual void finish(const Job& /*job*/, const Moment& /*end*/) {}
};

/// A check that gives each job a `State` of its own.
template <std::derived_from<JobCheck> State>
class EachJob final : public Check {
 public:
  void observe(const Moment& now) override {
    if (const Job* job = now.ledger.job_of(now)) states_[job->number].observe(now);
    for (const Ledger::Due& due : now.ledger.due()) {
      const Job& job = now.ledger.jobs()[due.job];
      State& state = states_[due.job];
      for (auto index = due.begin; index < due.end; ++index) state.judge_epoch(job, index, now);
      if (!due.is_last) continue;
      state.finish(job, now);
      states_.erase(due.job);
    }
  }

 private:
  std::map<std::size_t, State> states_;
};

/// Finds a share of `epoch` that stopped with no steps though its rank had run before, or null.
const Share* never_restarted(const Job& job, std::size_t epoch);

}  // namespace feedline::conformance
