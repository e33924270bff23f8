#pragma once

#include <cstdint>
#include <string_view>

#include "base/fail.h"

namespace feedline {

// Memory and time grow with these settings before any data has come, so a slip of the finger must
// be refused at once.
constexpr std::int64_t kLargestBatch = std::int64_t{1} << 22;
/// For threads, workers, prefetch depths and a source's outputs.
constexpr std::int64_t kMostAtOnce = 4096;

inline void require_within(std::int64_t least, std::int64_t most, std::int64_t value,
                           std::string_view name) {
  if (value < least)
    fail<ErrorKind::kValue>("`{}` must be at least {}, not {}", name, least, value);
  if (value > most) fail<ErrorKind::kValue>("`{}` must be at most {}, not {}", name, most, value);
}

}  // namespace feedline
