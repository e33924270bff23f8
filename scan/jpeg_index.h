#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "feedline/export.h"

namespace feedline {

/// Writes the file that FEEDLINE_JPEG_INDEX_FILE may name, for one scan or several.
class FEEDLINE_EXPORT JpegIndex {
 public:
  /// Writes to its own duplicate of the descriptor. Every call throws Error if it cannot.
  explicit JpegIndex(int descriptor);
  ~JpegIndex();

  /// Passes over a file that the indexed decoder does not take. It must decode. Thread-safe.
  void add(std::string_view image_file);
  /// Call it once, last. Returns the number of different images.
  std::size_t finish();

 private:
  struct FEEDLINE_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace feedline
