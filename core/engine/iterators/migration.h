#pragma once

#include <memory>

#include "engine/iterators/epoch_plan.h"

// Format 1 was saved by iterators whose default was FILL, whose PARTIAL gave DALI's ids, and which
// never ended an epoch over a reader unless they were told its length.
namespace feedline {

/// Gives a place from format 1 today's `rules`, and keeps its own for the rest of its epoch if
/// they differ. A place that is not of format 1, or not of the same script, is left as it is.
void migrate(IteratorPlace& place, const Cursor& cursor, const EpochRules& rules);

/// The plan by which `place` finishes its epoch, or null if that is today's.
std::unique_ptr<EpochPlan> inherited_plan(const IteratorPlace& place, const EpochRules& rules);

}  // namespace feedline
