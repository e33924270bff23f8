#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "engine/graph/plan.h"

namespace feedline {

/// The name that the plan's reader of this index was given, or else one made for it.
std::string reader_name(const Plan& plan, std::size_t index);

/// The index of the reader with this name. Throws Error, listing the readers, if there is none.
std::size_t find_reader(const Plan& plan, std::string_view name);

}  // namespace feedline
