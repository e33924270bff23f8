// Compiles a private copy of stb_image that knows only BMP.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_BMP
#define STBI_NO_LINEAR
#define STBI_NO_STDIO
#define STBI_FAILURE_USERMSG
#include <stb/stb_image.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "image/codecs/formats.h"

namespace feedline::image {
namespace {

class Bmp final : public Codec {
 public:
  explicit Bmp(Bytes file) : input_{file} {}
  ~Bmp() override { stbi_image_free(pixels_); }

  Header read_header() override {
    auto& [width, height] = header_.extent;
    const int known =
        stbi_info_from_callbacks(&kCallbacks, this, &width, &height, &header_.channels);
    // stb_image loses the last colours of a palette that follows OS/2's 12-byte header.
    constexpr int kHeaderSizeAt = 14;
    if (is_cut_off_) throw CutOff("BMP", input_.file);
    if (known == 0 || input_.file[kHeaderSizeAt] == 12) {
      fail_to_decode("BMP", "it is compressed, of a kind for OS/2, or damaged");
    }
    height = std::abs(std::max(height, -INT_MAX));  // Negative if the top row comes first.
    return header_;
  }

  View read(const Rect& region, bool /*luma_suffices*/) override {
    if (header_.extent.area() / CHAR_BIT > std::ssize(input_.file)) {
      throw CutOff("BMP", input_.file);
    }
    input_.position = 0;
    Extent extent;
    pixels_ = stbi_load_from_callbacks(&kCallbacks, this, &extent.width, &extent.height, nullptr,
                                       header_.channels);
    if (is_cut_off_) throw CutOff("BMP", input_.file);
    if (pixels_ == nullptr) fail_to_decode("BMP", stbi_failure_reason());
    return View::interleaved(reinterpret_cast<std::byte*>(pixels_), DType::kUInt8, extent,
                             header_.channels)
        .cropped(region);
  }

 private:
  /// stb_image reads ahead, so a short read is normal. It calls again only if it needs more bytes,
  /// so an empty read means that the file is cut off; stb_image itself would just use zeros.
  static int supply(void* self, char* to, int count) {
    auto& bmp = *static_cast<Bmp*>(self);
    const std::size_t copied = bmp.input_.read(to, count);
    bmp.is_cut_off_ |= copied == 0;
    return static_cast<int>(copied);
  }
  static void skip(void* self, int count) { static_cast<Bmp*>(self)->input_.position += count; }
  static int at_end(void* self) {
    const Input& input = static_cast<Bmp*>(self)->input_;
    return static_cast<int>(input.position >= input.file.size());
  }
  static constexpr stbi_io_callbacks kCallbacks{supply, skip, at_end};

  Input input_;
  bool is_cut_off_ = false;
  Header header_;
  stbi_uc* pixels_ = nullptr;
};

}  // namespace

std::unique_ptr<Codec> open_bmp(Bytes file) { return std::make_unique<Bmp>(file); }

}  // namespace feedline::image
