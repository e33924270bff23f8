#include "image/jpeg/indexed.h"

#include <vector>

#include "image/jpeg/planes.h"
#include "image/jpeg/scan.h"

namespace feedline::image::jpeg {

std::optional<View> read_indexed(Bytes file, const Frame& frame, const Rect& region, int channels,
                                 IndexStore& store, Scratch& pixels) {
  if (!is_supported()) return std::nullopt;
  Planes planes(frame, region, channels);
  Scan scan(frame, planes);
  if (!scan.open()) return std::nullopt;

  const ContentHash hash = hash_content(file);
  std::vector<std::uint64_t> index(frame.mcus().height);
  if (store.find(hash, index)) {
    if (!scan.read_by_index(index)) return std::nullopt;
  } else {
    if (!scan.read_and_index(index)) return std::nullopt;
    store.insert(hash, index);
  }
  return planes.finish(pixels);
}

}  // namespace feedline::image::jpeg
