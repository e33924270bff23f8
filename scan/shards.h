#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/shared/shard_set.h"

namespace feedline::scan {

/// The images in tar, TFRecord or RecordIO files. Thread-safe.
class Shards {
 public:
  /// Lists them, if `start` is how one of those formats starts. `image` names a tar sample's
  /// extensions or a TFRecord's feature, and may be empty.
  static std::optional<Shards> open(const std::vector<std::string>& paths, std::string_view start,
                                    const std::string& image);

  const ShardSet& samples() const { return samples_; }
  /// Throws BadSample if the record is damaged or has no image, and Error if the storage fails.
  Blob read_image(std::int64_t sample) const;

 private:
  /// Gives the image in a sample's span.
  using Unwrap = std::function<std::string(std::string_view span)>;

  Shards(ShardSet samples, Unwrap unwrap)
      : samples_(std::move(samples)), unwrap_(std::move(unwrap)) {}

  ShardSet samples_;
  Unwrap unwrap_;
};

}  // namespace feedline::scan
