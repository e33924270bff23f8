#include "image/jpeg/bit_stream.h"

namespace feedline::image::jpeg {

bool BitStream::unstuff(Bytes scan) {
  constexpr std::uint8_t kMarker = 0xFF, kStuffing = 0, kFirstRestart = 0xD0, kEndOfImage = 0xD9;
  constexpr int kPadding = 256;
  if (scan.size() * 8 >> kPositionBits != 0) return false;
  data_ = memory_.image({static_cast<int>(scan.size()) + kPadding, 1}, 1).at<std::uint8_t>(0, 0);

  std::uint8_t* end = data_;
  while (scan.size() >= 2) {
    const auto* marker =
        static_cast<const std::uint8_t*>(std::memchr(scan.data(), kMarker, scan.size() - 1));
    if (marker == nullptr) break;
    const std::size_t plain = marker - scan.data();
    std::memcpy(end, scan.data(), plain + 1);
    end += plain;
    scan = scan.subspan(plain + 2);
    size_ = (end - data_) * 8;
    if (marker[1] == kStuffing) {
      ++end;
    } else if (marker[1] == kFirstRestart + restarts_.size() % 8) {
      restarts_.push_back(size_);
    } else {
      std::memset(end, 0, kPadding);
      return marker[1] == kEndOfImage;
    }
  }
  return false;
}

}  // namespace feedline::image::jpeg
