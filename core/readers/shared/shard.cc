#include "readers/shared/shard.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "storage/url.h"

namespace feedline {

void ShardIndex::add_span(std::uint64_t offset, std::uint64_t length) {
  if (length > UINT32_MAX) fail("a sample at byte {} is over 4 GiB; split it", offset);
  offsets.push_back(offset);
  lengths.push_back(static_cast<std::uint32_t>(length));
}

void ShardIndex::add_name(std::string_view name) {
  if (names.size() + name.size() > UINT32_MAX) fail("its names are over 4 GiB; split it");
  names += name;
  name_ends.push_back(static_cast<std::uint32_t>(names.size()));
}

Shard::Shard(std::string path) : path_(std::move(path)), info_(storage_of(path_)->inspect(path_)) {}

Shard::Shard(std::string path, std::string_view bytes)
    : path_(std::move(path)), info_{.size = bytes.size()}, window_(bytes) {}

/// About as much as could be fetched in the time that a request takes to start.
std::uint64_t Shard::window_bytes() const {
  constexpr std::int64_t kLeast = 16 << 10, kMost = 8 << 20, kNanosecondsPerByte = 2;
  return window_.empty() ? kLeast
                         : std::clamp(latency_.count() / kNanosecondsPerByte, kLeast, kMost);
}

std::string_view Shard::peek(std::uint64_t offset, std::size_t count) {
  if (offset >= info_.size) return {};
  const std::uint64_t left = info_.size - offset;
  const std::uint64_t end = offset + std::min<std::uint64_t>(count, left);
  if (offset < window_offset_ || end > window_offset_ + window_.size()) {
    const std::uint64_t length = std::min(std::max(end - offset, window_bytes()), left);
    const auto start = std::chrono::steady_clock::now();
    memory_ = read_part({path_, {{offset, length, info_.version}}});
    latency_ = std::min(latency_, std::chrono::steady_clock::now() - start);
    window_offset_ = offset;
    window_ = memory_.text();
  }
  return window_.substr(offset - window_offset_);
}

void refuse_if_compressed(std::string_view path, std::string_view start) {
  using std::string_view_literals::operator""sv;
  constexpr std::array kTools = {std::pair{"\x1F\x8B\x08"sv, "gzip"},
                                 std::pair{"\x28\xB5\x2F\xFD"sv, "zstd"},
                                 std::pair{"\xFD\x37zXZ"sv, "xz"}, std::pair{"BZh"sv, "bzip2"}};
  for (const auto& [magic, tool] : kTools) {
    if (!start.starts_with(magic)) continue;
    fail(
        "{} is compressed, so its samples cannot be read in any order; unpack it with "
        "`{} -dc < SHARD > PLAIN`",
        shown(path), tool);
  }
}

IndexText::IndexText(std::string_view text, std::string_view path)
    : rest_(without_byte_order_mark(text)), path_(shown(path)) {}

bool IndexText::next_line() {
  constexpr std::string_view kGaps = " \t";
  for (words_.clear(); words_.empty() && !rest_.empty(); ++line_) {
    const std::string_view line = take_line(rest_);
    for (std::size_t at = line.find_first_not_of(kGaps); at != std::string_view::npos;
         at = line.find_first_not_of(kGaps, at + words_.back().size())) {
      words_.push_back(line.substr(at, line.find_first_of(kGaps, at) - at));
    }
  }
  return !words_.empty();
}

std::uint64_t IndexText::number(std::size_t word) const {
  const std::string_view text = word < words_.size() ? words_[word] : "";
  const std::int64_t value = parse_integer<std::int64_t>(text).value_or(-1);
  if (value < 0) refuse(fmt::format("its word {} is not a number", word + 1));
  return value;
}

void IndexText::refuse(std::string_view reason) const {
  fail("the index {}, line {}: {}; leave the index out, and one is made", path_, line_, reason);
}

}  // namespace feedline
