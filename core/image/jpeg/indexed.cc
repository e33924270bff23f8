#include "image/jpeg/indexed.h"

#include <vector>

#include "image/jpeg/rows.h"
#include "image/jpeg/skim.h"

namespace feedline::image::jpeg {

std::optional<View> read_indexed(Bytes file, const Frame& frame, const Rect& region, int channels,
                                 IndexStore& store, Scratch& pixels) {
  Codebook book;
  BitStream stream;
  if (!is_supported() || !book.build(frame) || !stream.unstuff(frame.scan)) return std::nullopt;

  const ContentHash hash = hash_content(file);
  std::vector<std::uint64_t> index(frame.mcus().height);
  if (!store.find(hash, index)) {
    if (!skim(frame, book, stream, index)) return std::nullopt;
    store.insert(hash, index);
  }
  Planes planes(frame, region, channels);
  if (!read_rows(frame, book, stream, index, planes)) return std::nullopt;
  return planes.finish(pixels);
}

std::vector<std::uint64_t> index_of(const Frame& frame) {
  if (!is_supported()) return {};
  Codebook book;
  BitStream stream;
  std::vector<std::uint64_t> index(frame.mcus().height);
  if (!book.build(frame) || !stream.unstuff(frame.scan) || !skim(frame, book, stream, index))
    return {};
  return index;
}

}  // namespace feedline::image::jpeg
