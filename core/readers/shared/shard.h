#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/storage.h"

namespace feedline {

/// Where the samples of one shard lie. Each has the same number of spans.
struct ShardIndex {
  /// A span of length 0 is one that the sample lacks.
  std::vector<std::uint64_t> offsets;
  std::vector<std::uint32_t> lengths;
  /// The samples' names end to end, if they have any.
  std::string names;
  std::vector<std::uint32_t> name_ends;

  /// Both throw Error past 4 GiB.
  void add_span(std::uint64_t offset, std::uint64_t length);
  void add_name(std::string_view name);
};

/// A file of many samples, open for listing them. For one thread.
class Shard {
 public:
  /// Throws Error if it cannot be opened.
  explicit Shard(std::string path);
  /// One that is in memory, which must outlive it.
  Shard(std::string path, std::string_view bytes);

  const std::string& path() const { return path_; }
  const ObjectInfo& info() const { return info_; }
  /// At least `count` bytes from `offset`, unless the shard ends first. Valid until the next call.
  std::string_view peek(std::uint64_t offset, std::size_t count);

 private:
  std::uint64_t window_bytes() const;

  std::string path_;
  ObjectInfo info_;
  /// Of the quickest read so far.
  std::chrono::nanoseconds latency_ = std::chrono::nanoseconds::max();
  Blob memory_;
  std::uint64_t window_offset_ = 0;
  std::string_view window_;
};

/// Throws Error, with the command that mends it, if this is how a compressed file starts.
void refuse_if_compressed(std::string_view path, std::string_view start);

/// The white-space-separated words of an index file of DALI's, line by line.
class IndexText {
 public:
  /// The text must outlive it.
  IndexText(std::string_view text, std::string_view path);

  /// Moves to the next line that is not blank, if there is one.
  bool next_line();
  const std::vector<std::string_view>& words() const { return words_; }
  /// Refuses the line unless this word of it is a number.
  std::uint64_t number(std::size_t word) const;
  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  std::string_view rest_;
  std::string path_;
  std::size_t line_ = 0;
  std::vector<std::string_view> words_;
};

}  // namespace feedline
