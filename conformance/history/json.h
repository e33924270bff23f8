#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "history/workload.h"

// The suite's records as JSON. The library behind it is slow to compile, so one file includes it.
namespace feedline::conformance {

/// Text that is not the record or the history it should be.
struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One line, with its newline. Empty members are left out.
template <typename Record>
std::string encode(const Record& record);

/// Throws Malformed.
template <typename Record>
Record decode(std::string_view line);

template <typename Record>
std::optional<Record> decode_if_valid(std::string_view line) {
  try {
    return decode<Record>(line);
  } catch (const Malformed&) {
    return std::nullopt;
  }
}

/// The settings that are not at their defaults: "start=spawn" for a choice, "workers" for the rest.
std::vector<std::string> features_of(const Workload& workload);

}  // namespace feedline::conformance
