#pragma once

#include <string>
#include <vector>

namespace feedline {

/// Expands "{08..11}" and "{a,b}" as a shell does, but not nested. Other braces stay as they are.
/// Throws Error if that gives more than a million names.
std::vector<std::string> expand_braces(const std::vector<std::string>& patterns);

}  // namespace feedline
