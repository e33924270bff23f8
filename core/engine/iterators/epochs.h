#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/iterators/epoch_plan.h"
#include "engine/iterators/row_stream.h"

namespace feedline {

/// Steps through the epochs of some pipelines as their plan says. It knows nothing of loops or of
/// checkpoints. The caller must hold every pipeline's lock.
class Epochs {
 public:
  /// All that is needed to come back to a step.
  struct Bookmark {
    IteratorPlace place;
    /// By pipeline.
    std::vector<Cursor> cursors;
  };
  struct Options {
    /// Whether short batches stay short.
    bool trim = true;
    bool marks_valid_rows = false;
    std::set<std::size_t> ragged;
  };

  /// Call enter() or resume() next. Throws Error if no plan can keep the rules.
  Epochs(std::vector<RowStream> streams, const EpochRules& rules, const Options& options);

  const IteratorPlace& place() const { return place_; }
  /// The plan for whole epochs. current_plan() differs while a format 1 checkpoint's epoch
  /// finishes.
  const EpochPlan& plan() const { return *plan_; }
  const EpochPlan& current_plan() const { return inherited_ ? *inherited_ : *plan_; }
  Bookmark bookmark() const;

  /// Waits for the next step, and says whether there is one.
  bool has_step() { return peek_step().has_value(); }
  /// Returns nothing at the end of the epoch. If one pipeline throws, the others keep their
  /// batches.
  std::optional<Step> take_step();
  /// Whether no step of this epoch remains. May have to ask the sources.
  bool delivered();

  /// Moves to the next epoch from anywhere in this one.
  void leave();
  /// Records that the end of the epoch has been reported.
  void mark_ended() { place_.ended = true; }
  /// Moves to the start of any epoch.
  void enter(std::int64_t epoch);
  /// Moves to a bookmark that any rank made under `rules`.
  void resume(const Bookmark& bookmark, const EpochRules& rules);

 private:
  /// What one pipeline gives to a step.
  struct Portion {
    /// Null if it has nothing to give.
    const Delivery* delivery = nullptr;
    std::int64_t data_rows = 0;
  };

  const EpochRules& rules() const { return current_plan().rules(); }
  /// Whether a source that ends early is padded with filler, instead of ending the epoch.
  bool fills_in() const;
  std::optional<std::vector<Portion>> peek_step();
  void check(const Portion& portion, std::int64_t wanted) const;
  StepPart part_of(const Portion& portion, RowStream& stream) const;
  bool is_omitted(const Portion& portion) const;
  void leave_readers_epoch();
  void leave_sources_epoch();
  void carry_on(bool mid_pass);
  void drop_surplus_batches();
  bool sources_are_spent();
  void begin(std::int64_t epoch, std::int64_t origin, bool mid_pass = false);

  std::vector<RowStream> streams_;
  Options options_;
  std::unique_ptr<EpochPlan> plan_;
  std::unique_ptr<EpochPlan> inherited_;
  IteratorPlace place_;
};

}  // namespace feedline
