#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "image/jpeg/named_memory.h"
#include "image/memory/bytes.h"

namespace feedline::image::jpeg {

/// Raise it when the meaning of a row, or the store's layout, changes. Only processes that agree on
/// it share a store.
inline constexpr int kIndexVersion = 1;

struct ContentHash {
  std::uint64_t low, high;
};

ContentHash hash_content(Bytes file);

/// Remembers a word for each MCU row of each image, and never evicts. It takes no locks: any
/// threads and processes may use it at once, and be forked or killed while they do.
class IndexStore {
 public:
  /// FEEDLINE_JPEG_INDEX_MB, in bytes. Throws if it is not a number.
  static std::size_t configured_cap();
  /// The one that FEEDLINE_JPEG_INDEX_MB and FEEDLINE_JPEG_INDEX_GROUP ask for at the first call,
  /// or null if that is none. It is never destroyed.
  static IndexStore* shared();

  /// A private store. One whose cap is under 8 KiB, or cannot be mapped, is always full.
  explicit IndexStore(std::size_t cap_bytes);
  /// Shared with this user's stores of the same cap and group, where the system allows.
  IndexStore(std::size_t cap_bytes, std::string_view group);
  IndexStore(const IndexStore&) = delete;
  IndexStore& operator=(const IndexStore&) = delete;
  ~IndexStore();

  /// Fills `rows` with just what was inserted for this hash and count, or returns false and leaves
  /// anything in them.
  bool find(const ContentHash& hash, std::span<std::uint64_t> rows) const;
  /// Does nothing if the hash is there already, or the store is full.
  void insert(const ContentHash& hash, std::span<const std::uint64_t> rows);
  /// Forgets every image, in all the processes that share it, and frees their memory.
  void clear();

  /// Of this process's calls of find().
  std::uint64_t hits() const { return hits_; }
  std::uint64_t misses() const { return misses_; }
  /// By all the processes that share it.
  std::size_t bytes_used() const;

 private:
  /// A word that holds the place of a record, and that place. Zero is none.
  struct Link {
    std::size_t from = 0;
    std::size_t record = 0;
  };

  void map(std::size_t bytes);
  std::atomic_ref<std::uint64_t> word(std::size_t at) const { return std::atomic_ref(words_[at]); }
  /// Whether a record of so many rows could lie there.
  bool fits(std::size_t record, std::size_t rows) const;
  /// The link to the hash's record, or the empty one where it belongs, or neither if the way there
  /// is damaged.
  Link search(const ContentHash& hash) const;
  /// Writes a record that nothing links to, and gives its place, or 0 if there is no room.
  std::size_t append(const ContentHash& hash, std::span<const std::uint64_t> rows);

  NamedMemory memory_;
  std::span<std::uint64_t> words_;
  mutable std::atomic<std::uint64_t> hits_{0};
  mutable std::atomic<std::uint64_t> misses_{0};
};

}  // namespace feedline::image::jpeg
