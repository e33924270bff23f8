#include "image/jpeg_round_trip.h"

// clang-format off
#include <cstdio>  // jpeglib.h needs FILE
#include <jpeglib.h>
// clang-format on

#include <csetjmp>
#include <cstdlib>

#include "image/codecs/formats.h"
#include "image/memory/scratch.h"

namespace feedline::image {
namespace {

class Encoder {
 public:
  Encoder() = default;
  ~Encoder() {
    jpeg_destroy_compress(&jpeg_);
    // Until then, libjpeg-turbo may have freed it for a larger one.
    if (is_finished_) std::free(file_);
  }
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  /// Requires packed rows. The result lives as long as the encoder.
  Bytes encode(const View& pixels, int quality) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = [](j_common_ptr jpeg) {
      std::longjmp(static_cast<Encoder*>(jpeg->client_data)->on_error_, 1);
    };
    // The caller has checked all else that could go wrong.
    if (setjmp(on_error_) != 0) fail("cannot encode a JPEG: out of memory");
    jpeg_create_compress(&jpeg_);
    jpeg_mem_dest(&jpeg_, &file_, &size_);
    jpeg_.image_width = pixels.extent.width;
    jpeg_.image_height = pixels.extent.height;
    jpeg_.input_components = 3;
    jpeg_.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg_);
    jpeg_set_quality(&jpeg_, quality, TRUE);
    jpeg_start_compress(&jpeg_, TRUE);
    for (int y = 0; y < pixels.extent.height; ++y) {
      auto* row = pixels.at<JSAMPLE>(0, y);
      jpeg_write_scanlines(&jpeg_, &row, 1);
    }
    jpeg_finish_compress(&jpeg_);
    is_finished_ = true;
    return {file_, size_};
  }

 private:
  jpeg_compress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf on_error_{};
  unsigned char* file_ = nullptr;
  unsigned long size_ = 0;
  bool is_finished_ = false;
};

}  // namespace

void jpeg_round_trip(const View& source, int quality, const View& target) {
  const auto [width, height] = source.extent;
  if (std::min(width, height) < 1 || std::max(width, height) > JPEG_MAX_DIMENSION) {
    fail_sample("an image of {}x{} cannot be a JPEG", width, height);
  }
  Scratch scratch;
  Encoder encoder;
  const Bytes file =
      encoder.encode(source.has_packed_rows() ? source : scratch.copy_of(source), quality);
  const auto codec = open_jpeg_with(file, nullptr);  // It is seen once, so an index is of no use.
  codec->read_header();
  copy(codec->read({0, 0, width, height}, false), target);
}

}  // namespace feedline::image
