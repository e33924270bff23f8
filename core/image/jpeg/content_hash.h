#pragma once

#include <cstdint>
#include <span>

#include "image/memory/bytes.h"

namespace feedline::image::jpeg {

struct ContentHash {
  bool operator==(const ContentHash&) const = default;

  std::uint64_t low, high;
};

ContentHash hash_content(Bytes file);

/// Covers the hash, the rows and their count, so that a damaged or mismatched record is noticed.
std::uint64_t record_checksum(const ContentHash& hash, std::span<const std::uint64_t> rows);

}  // namespace feedline::image::jpeg
