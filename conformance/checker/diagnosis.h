#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "checker/ledger.h"

namespace feedline::conformance {

/// In order of priority: a fault can resemble later ones, so only a job's earliest is reported.
enum class Cause : std::uint8_t {
  kStale,
  kReuse,
  kReplicated,
  kDisagreement,
  kDoubleSharding,
  kBleed,
  kForeign,
  kWorkerTails,
  kLeftOut,
  kLost,
  kDroppedTail,
  kPadding,
};
constexpr auto names(Cause) {
  return std::array{"stale-iterator",  "buffer-reuse",   "replicated-stream", "rank-disagreement",
                    "double-sharding", "epoch-bleed",    "foreign-sample",    "per-worker-tail",
                    "files-left-out",  "lost-in-flight", "dropped-tail",      "padding-counted"};
}

struct Finding {
  Cause cause;
  std::string what;
  Witness at;
  Ids ids;
  /// Whether name_missing() should add the missing samples to `what`.
  bool is_loss = false;
};

/// Works out why one epoch of a job did not give each sample once. The job must outlive it.
class Diagnosis {
 public:
  /// `size` is the number of samples that an epoch should have.
  Diagnosis(const Job& job, std::size_t index, std::int64_t size);

  std::optional<Finding> find() const;
  /// This searches every epoch that is held, so call it only for a finding that may be reported.
  void name_missing(Finding& loss) const;
  /// If the pattern is plainly that of a legitimate choice, a sentence on how to declare it, to go
  /// at the end of `what`.
  std::string hint(const Finding& finding) const;

 private:
  bool by_content() const { return workload_.identity == Identity::kContent; }
  bool is_a_split(std::int64_t parts) const;
  bool ranks_have(std::int64_t rows) const;
  bool batches_are_full() const;

  // In diagnosis_of_repeats.cc.
  std::optional<Cause> cause_of_repeats(const Epoch::Repeat& repeat) const;
  std::optional<Cause> cause_in_part_of_epoch(const Epoch::Repeat& repeat) const;
  bool comes_early(const Epoch::Repeat& repeat) const;
  Finding describe(Cause cause, const Epoch::Repeat& repeat) const;
  bool batches_repeat_one_row() const;
  std::int64_t copies() const;
  bool is_replicated() const;
  bool ranks_overlap() const;
  bool repeats_trail() const;
  bool runs_on() const;

  // In diagnosis_of_counts.cc.
  Finding find_surplus() const;
  bool lacks_only_a_tail() const;
  bool may_drop_tail() const;
  Finding find_loss() const;
  Cause cause_of_loss() const;
  Ids some_missing() const;

  // In diagnosis_of_intent.cc.
  std::optional<Finding> find_despite_intent() const;
  bool workers_apply_the_length() const;
  std::int64_t ranks_alike() const;

  const Job& job_;
  const Workload& workload_;
  std::size_t index_;
  const Epoch& epoch_;
  std::int64_t size_;
  std::int64_t ranks_;
  std::int64_t workers_;
  std::int64_t distinct_;
  std::int64_t repeats_;
  std::int64_t batch_ = 1;
};

}  // namespace feedline::conformance
