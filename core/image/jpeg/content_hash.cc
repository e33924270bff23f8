#include "image/jpeg/content_hash.h"

#include <xxhash.h>

#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
// Replaces xxHash's functions with ones that choose the widest vectors at run time.
#include <xxh_x86dispatch.h>
#endif

namespace feedline::image::jpeg {

ContentHash hash_content(Bytes file) {
  const XXH128_hash_t hash = XXH3_128bits(file.data(), file.size());
  return {hash.low64, hash.high64};
}

std::uint64_t record_checksum(const ContentHash& hash, std::span<const std::uint64_t> rows) {
  return XXH3_64bits_withSeed(&hash, sizeof(hash), XXH3_64bits(rows.data(), rows.size_bytes()));
}

}  // namespace feedline::image::jpeg
