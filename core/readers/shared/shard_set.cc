#include "readers/shared/shard_set.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <filesystem>
#include <future>
#include <string_view>

#include "base/context.h"
#include "base/fail.h"
#include "base/random.h"
#include "storage/url.h"

namespace feedline {
namespace {

/// Listing waits on the storage more than it computes.
constexpr std::size_t kListingThreads = 16;
/// Reading this much in vain costs less than another request.
constexpr std::uint64_t kMostGapBytes = 64 << 10;

ShardIndex index_of(Shard& shard, std::size_t place, const ShardSet::MakeIndex& make_index) try {
  return make_index(shard, place);
} catch (const Error& error) {
  refuse_if_compressed(shard.path(), shard.peek(0, 8));
  throw with_context(error, shown(shard.path()));
}

}  // namespace

ShardSet::ShardSet(const std::vector<std::string>& paths, std::size_t spans_per_sample,
                   const MakeIndex& make_index)
    : width_(spans_per_sample), shards_(paths.size()) {
  std::vector<std::exception_ptr> errors(paths.size());
  std::atomic<std::size_t> next{0};
  const auto list = [&] {
    for (std::size_t at = next++; at < paths.size(); at = next++) {
      try {
        Shard shard(paths[at]);
        shards_[at] = {paths[at], shard.info().version, index_of(shard, at, make_index)};
      } catch (const std::exception&) {
        errors[at] = std::current_exception();
        next = paths.size();
      }
    }
  };
  std::vector<std::future<void>> threads(std::min(paths.size(), kListingThreads));
  for (auto& thread : threads) thread = std::async(std::launch::async, list);
  for (auto& thread : threads) thread.get();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }

  std::size_t samples = 0;
  for (const auto& [path, version, index] : shards_) {
    ends_.push_back(static_cast<std::int64_t>(samples += index.lengths.size() / width_));
    const std::string name = std::filesystem::path(shown(path)).filename();
    fingerprint_ = hash_of({fingerprint_, hash_of_text(name), hash_of_elements(index.lengths)});
  }
  if (samples == 0) fail("its {} shard(s) hold no sample to give", paths.size());
}

std::pair<const ShardSet::Listed&, std::size_t> ShardSet::find(std::int64_t sample) const {
  const auto end = std::ranges::upper_bound(ends_, sample);
  return {shards_[end - ends_.begin()], sample - (end == ends_.begin() ? 0 : end[-1])};
}

std::vector<Part> ShardSet::locate(std::int64_t sample) const {
  const auto [shard, number] = find(sample);
  std::vector<std::pair<std::uint64_t, std::uint64_t>> stretches;
  for (std::size_t span = number * width_; span < (number + 1) * width_; ++span) {
    const std::uint64_t offset = shard.index.offsets[span], length = shard.index.lengths[span];
    if (length > 0) stretches.emplace_back(offset, offset + length);
  }
  std::ranges::sort(stretches);
  std::vector<Part::Range> ranges;
  for (const auto& [begin, end] : stretches) {
    if (ranges.empty() || begin > ranges.back().offset + ranges.back().length + kMostGapBytes) {
      ranges.push_back({begin, 0, shard.version});
    }
    ranges.back().length = std::max(ranges.back().length, end - ranges.back().offset);
  }
  std::vector<Part> parts;
  parts.reserve(ranges.size());
  for (const Part::Range& range : ranges) parts.push_back({shard.path, range});
  return parts;
}

std::vector<Tensor> ShardSet::spans(std::int64_t sample,
                                    const std::function<Tensor(std::size_t)>& take) const {
  const auto [shard, number] = find(sample);
  std::vector<Tensor> spans(width_, Tensor({}, DType::kUInt8, {0}));
  for (std::size_t taken = 0; const Part& part : locate(sample)) {
    const Tensor bytes = take(taken++);
    for (std::size_t span = 0; span < width_; ++span) {
      const std::uint32_t length = shard.index.lengths[number * width_ + span];
      const std::uint64_t within =
          shard.index.offsets[number * width_ + span] - part.range.value().offset;
      if (length == 0 || within >= bytes.bytes()) continue;
      spans[span] = {{bytes.storage(), bytes.data() + within}, DType::kUInt8, {length}};
    }
  }
  return spans;
}

std::string ShardSet::describe(std::int64_t sample) const {
  const auto [shard, number] = find(sample);
  const auto& ends = shard.index.name_ends;
  if (ends.empty()) return fmt::format("{}, sample {}", shown(shard.path), number);
  const std::size_t begin = number == 0 ? 0 : ends[number - 1];
  return fmt::format("{}, sample {}", shown(shard.path),
                     std::string_view(shard.index.names).substr(begin, ends[number] - begin));
}

}  // namespace feedline
