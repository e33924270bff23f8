#pragma once

#include <cstddef>
#include <deque>
#include <functional>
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

/// Looks along the order, and asks for the parts of the batches to come. For the caller's thread.
class LookAhead {
 public:
  /// A batch that the readers would give.
  struct Step {
    Cursor cursor;
    std::size_t rows = 0;
  };
  /// Gives the step after this one, if that is known.
  using Advance = std::function<std::optional<Step>(const Step&)>;

  LookAhead(const JobContext& context, Advance advance)
      : context_(context), advance_(std::move(advance)) {}

  /// The reads of a batch that is starting. If it is not the one foreseen, the others are
  /// withdrawn.
  BatchReads start(const Step& step);
  /// Withdraws what was asked for beyond the batches that have started.
  void clear() { foreseen_.clear(); }

 private:
  struct Foreseen {
    Step step;
    BatchReads reads;
  };
  BatchReads ask_for(const Step& step) const;

  const JobContext& context_;
  Advance advance_;
  std::deque<Foreseen> foreseen_;
};

}  // namespace feedline
