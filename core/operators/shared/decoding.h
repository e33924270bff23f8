#pragma once

#include <memory>
#include <string>
#include <vector>

#include "operators/shared/arguments.h"
#include "operators/shared/pending_image.h"

namespace feedline {

/// What the image decoders have in common.
class Decoding {
 public:
  static ArgumentList arguments();
  static std::vector<std::string> hints();

  explicit Decoding(const Arguments& arguments);

  /// The file in input 0, of which only the header has been read.
  std::unique_ptr<PendingImage> open(const Sample& sample) const;

 private:
  image::DecodeOptions options_;
};

}  // namespace feedline
