#pragma once

#include <cstdint>
#include <string>

#include "feedline/source.h"
#include "rn50/workload.h"

namespace feedline::perf {

enum class SourceMode : std::uint8_t { kSample, kBatch, kGenerator };

struct SourceVariant {
  SourceMode mode = SourceMode::kSample;
  /// Whether the callback gives pixels, or the file's bytes.
  bool decodes = false;
};

/// Images and labels of one device's shard, reshuffled each epoch. An epoch longer than the shard
/// wraps around.
Source make_source(const Workload& workload, SourceVariant variant, int device);

/// The SourceFactory for spawned workers.
Source source_from_recipe(const std::string& recipe);

}  // namespace feedline::perf
