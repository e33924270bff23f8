#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "readers/shared/shard.h"

namespace feedline {

/// A member's span starts with its header, by which a stale index is told.
constexpr std::size_t kTarHeaderBytes = 512;

/// Which members of a WebDataset sample are wanted.
struct TarSelection {
  enum class Missing : std::uint8_t { kError, kEmpty, kSkip };

  /// For each span, the extensions that may fill it, with ";" between them.
  std::vector<std::string> extensions;
  bool is_case_sensitive = true;
  Missing missing = Missing::kError;
};

/// Reads the shard's headers. Throws Error if it is cut off or damaged, or if a sample's members
/// lie apart or are missing.
ShardIndex index_tar(Shard& shard, const TarSelection& selection);
/// Takes the same from a file of DALI's wds2idx.
ShardIndex parse_tar_index(IndexText text, Shard& shard, const TarSelection& selection);
/// Whether a span is a header and as many bytes as that says.
bool is_tar_member(std::string_view span);

}  // namespace feedline
