#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/context.h"
#include "engine/graph/reader.h"
#include "readers/shared/shard_set.h"

namespace feedline {

/// A reader whose samples lie in shards. A format lists them, and says what their bytes mean.
class ShardReader : public Reader {
 public:
  std::int64_t size() const final { return shards_.size(); }
  std::vector<Part> locate(std::int64_t index) const final { return shards_.locate(index); }
  std::string describe(std::int64_t index) const final { return shards_.describe(index); }
  std::uint64_t fingerprint() const final { return shards_.fingerprint(); }

  void unpack(std::int64_t index, Parts& parts, Sample& sample) const final {
    const auto spans = shards_.spans(index, [&](std::size_t part) { return parts.take(part); });
    try {
      give(spans, sample);
    } catch (const Error& error) {
      rethrow_with_context(error, describe(index));
    }
  }

 protected:
  explicit ShardReader(ShardSet shards) : shards_(std::move(shards)) {}

  /// Sets every output from the sample's spans.
  virtual void give(const std::vector<Tensor>& spans, Sample& sample) const = 0;

  static std::string_view text_of(const Tensor& bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.bytes()};
  }
  /// Makes some bytes of a span an output. A few, such as a label, are copied, so that they do not
  /// keep the whole sample's memory.
  static void give_bytes(const Tensor& span, std::string_view bytes, Sample& sample,
                         std::size_t output, DType dtype = DType::kUInt8);

 private:
  ShardSet shards_;
};

/// The paths that an argument's brace patterns stand for, or none if it was not given. Throws Error
/// if it was, and `count` is neither 0 nor their number.
std::vector<std::string> paths_in(const Arguments& arguments, std::string_view name,
                                  std::size_t count = 0);

}  // namespace feedline
