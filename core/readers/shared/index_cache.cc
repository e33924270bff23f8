#include "readers/shared/index_cache.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <random>
#include <tuple>

#include "base/random.h"
#include "base/text.h"
#include "storage/url.h"

namespace feedline {
namespace {

constexpr std::uint64_t kCacheVersion = 1;

/// The arrays of the index follow it, in this machine's byte order.
struct CacheHeader {
  std::uint64_t seal = 0, spans = 0, names = 0, name_bytes = 0;
};

std::uint64_t seal_of(const ShardIndex& index, const Shard& shard) {
  return hash_of({kCacheVersion, shard.info().version, hash_of_elements(index.offsets),
                  hash_of_elements(index.lengths), hash_of_elements(index.name_ends),
                  hash_of_text(index.names)});
}

template <typename Index, typename Visit>
void for_each_array(Index& index, const Visit& visit) {
  std::apply([&](auto&... array) { (visit(array.data(), array.size() * sizeof(array[0])), ...); },
             std::tie(index.offsets, index.lengths, index.name_ends, index.names));
}

/// Empty if the user has no home.
std::filesystem::path cache_file(const Shard& shard, std::string_view kind) {
  const std::filesystem::path cache = setting("XDG_CACHE_HOME"), home = setting("HOME");
  if (!cache.is_absolute() && home.empty()) return {};
  std::error_code ignored;
  const std::string whole = scheme_of(shard.path()).empty()
                                ? std::filesystem::absolute(shard.path(), ignored).string()
                                : shown(shard.path());
  return (cache.is_absolute() ? cache : home / ".cache") / "feedline/shards" /
         fmt::format("{:016x}", hash_of({hash_of_text(whole), hash_of_text(kind)}));
}

std::optional<ShardIndex> load_index(const std::filesystem::path& path, const Shard& shard) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
  CacheHeader header;
  if (error || !file.read(reinterpret_cast<char*>(&header), sizeof header) ||
      std::max({header.spans, header.names, header.name_bytes}) > size) {
    return std::nullopt;
  }
  ShardIndex index;
  index.offsets.resize(header.spans);
  index.lengths.resize(header.spans);
  index.name_ends.resize(header.names);
  index.names.resize(header.name_bytes);
  for_each_array(index, [&](void* data, std::size_t bytes) {
    file.read(static_cast<char*>(data), static_cast<std::streamsize>(bytes));
  });
  if (!file || header.seal != seal_of(index, shard)) return std::nullopt;
  return index;
}

void store_index(const std::filesystem::path& path, const Shard& shard, const ShardIndex& index) {
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  // Ranks on several machines may write it at once.
  const std::string draft = fmt::format("{}.{:x}", path.string(), std::random_device()());
  std::ofstream file(draft, std::ios::binary);
  const auto write = [&](const void* data, std::size_t bytes) {
    file.write(static_cast<const char*>(data), static_cast<std::streamsize>(bytes));
  };
  const CacheHeader header{seal_of(index, shard), index.offsets.size(), index.name_ends.size(),
                           index.names.size()};
  write(&header, sizeof header);
  for_each_array(index, write);
  file.close();
  if (file) std::filesystem::rename(draft, path, error);
  if (!file || error) std::filesystem::remove(draft, error);
}

}  // namespace

ShardIndex cached_index(const Shard& shard, std::string_view kind,
                        const std::function<ShardIndex()>& make) {
  const std::filesystem::path path = cache_file(shard, kind);
  if (path.empty() || shard.info().is_version_weak) return make();
  if (std::optional<ShardIndex> kept = load_index(path, shard)) return std::move(*kept);
  ShardIndex index = make();
  store_index(path, shard, index);
  return index;
}

}  // namespace feedline
