#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "feedline/tensor.h"
#include "readers/shared/shard.h"
#include "storage/storage.h"

namespace feedline {

/// The samples of many shards, as one list. Immutable, and so thread-safe.
class ShardSet {
 public:
  /// Is given a shard and its place in the list, on many threads at once.
  using MakeIndex = std::function<ShardIndex(Shard&, std::size_t)>;

  /// Throws Error, naming the first shard that cannot be listed, or if there is no sample.
  ShardSet(const std::vector<std::string>& paths, std::size_t spans_per_sample,
           const MakeIndex& make_index);

  std::int64_t size() const { return ends_.back(); }
  /// Spans that lie close together are one part.
  std::vector<Part> locate(std::int64_t sample) const;
  /// The bytes of each span, given a way to take the parts that `locate` named.
  std::vector<Tensor> spans(std::int64_t sample,
                            const std::function<Tensor(std::size_t)>& take) const;
  /// The shard's path, with the sample's name or its number there.
  std::string describe(std::int64_t sample) const;
  /// Of the shards' names without their folders, and of the spans' lengths.
  std::uint64_t fingerprint() const { return fingerprint_; }

 private:
  struct Listed {
    std::string path;
    std::uint64_t version = 0;
    ShardIndex index;
  };
  /// The shard, and the sample's number in it.
  std::pair<const Listed&, std::size_t> find(std::int64_t sample) const;

  std::size_t width_;
  std::vector<Listed> shards_;
  /// For each shard, the samples up to its end.
  std::vector<std::int64_t> ends_;
  std::uint64_t fingerprint_ = 0;
};

}  // namespace feedline
