#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "engine/checkpoint/cursor.h"
#include "engine/executor/job_context.h"
#include "storage/read_ahead.h"

namespace feedline {

/// The reads asked for one batch: for each row, a list for each of the plan's readers. It is empty
/// if the batch's threads are to read for themselves.
using BatchReads = std::vector<std::vector<ReadAhead::Ticket>>;

/// Looks along the order, and asks for the parts of the batches to come. Under an order with
/// blocks, it asks for neighbouring samples together. For the caller's thread.
class LookAhead {
 public:
  /// A batch that the readers would give.
  struct Step {
    Cursor cursor;
    std::size_t rows = 0;
  };
  /// Gives the step after this one, if that is known.
  using Advance = std::function<std::optional<Step>(const Step&)>;

  LookAhead(const JobContext& context, Advance advance);

  /// The reads of a batch that is starting. If it is not the one foreseen, the others are
  /// withdrawn.
  BatchReads start(const Step& step);
  /// Withdraws what was asked for beyond the batches that have started.
  void clear();

 private:
  struct Key {
    auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr)

    /// Epochs are kept apart, or one read of a small data set would be copied for many of them.
    std::int64_t epoch = 0;
    std::size_t reader = 0;
    std::int64_t sample = 0;
  };
  /// A sample, and the place for its tickets.
  using Need = std::pair<Key, std::vector<ReadAhead::Ticket>*>;
  struct Foreseen {
    Step step;
    BatchReads reads;
    std::vector<Need> needs;
  };
  using Ask = std::vector<ReadAhead::Ticket> (ReadAhead::*)(std::vector<Part>);

  bool merges() const { return rows_searched_ > 0; }
  void foresee(const Step& step);
  void ask_for(const Foreseen& batch);
  std::vector<Need> take_run(const Need& need);
  std::vector<Part> parts_of(const Key& key) const;
  void ask(const std::vector<Need>& needs, Ask how) const;

  const JobContext& context_;
  Advance advance_;
  /// Under blocks: how far ahead to ask, and how much further to look for neighbours.
  std::size_t least_rows_asked_ = 0, rows_searched_ = 0;
  std::deque<Foreseen> foreseen_;
  /// How many of the foreseen batches have been asked for.
  std::size_t asked_ = 0;
  /// Under blocks: the foreseen samples that have not. One that is repeated is here once.
  std::map<Key, Need::second_type> unasked_;
};

}  // namespace feedline
