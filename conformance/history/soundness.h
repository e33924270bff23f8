#pragma once

#include "history/history.h"

namespace feedline::conformance {

/// Each throws Malformed if a number is beyond what the checks can safely compute with.
void require_sound(const Workload& workload);
void require_sound(const Event& event);

}  // namespace feedline::conformance
