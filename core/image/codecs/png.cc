#include <png.h>

#include <array>
#include <csetjmp>
#include <cstdio>
#include <new>

#include "image/codecs/formats.h"
#include "image/memory/scratch.h"

namespace feedline::image {
namespace {

class Png final : public Codec {
 public:
  explicit Png(Bytes file) : input_{file} {}
  ~Png() override { png_destroy_read_struct(&png_, &info_, nullptr); }

  Header read_header() override {
    png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, abandon,
                                  [](png_structp, png_const_charp /*warning*/) {});
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) throw std::bad_alloc();
    guarded([&] {
      png_set_read_fn(png_, this, supply);
      // Text and colour profiles are not used, and may inflate to gigabytes.
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_AS_DEFAULT,
                                  reinterpret_cast<png_const_bytep>("eXIf"), 1);
      png_read_info(png_, info_);
      values() == Values::kStored ? png_set_packing(png_) : png_set_expand(png_);
      values() == Values::kBytes ? png_set_strip_16(png_) : png_set_swap(png_);
      passes_ = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    png_bytep exif = nullptr;
    png_uint_32 exif_size = 0;
    png_get_eXIf_1(png_, info_, &exif_size, &exif);
    return {extent(), png_get_channels(png_, info_), {exif, exif_size}};
  }

  /// Decodes every row, so that damage is noticed whatever the region.
  View read(const Rect& region, bool /*luma_suffices*/) override {
    const View whole =
        pixels_.image(extent(), png_get_channels(png_, info_),
                      png_get_bit_depth(png_, info_) == 16 ? DType::kUInt16 : DType::kUInt8);
    guarded([&] {
      for (int pass = 0; pass < passes_; ++pass) {
        for (int y = 0; y < whole.extent.height; ++y) {
          png_read_row(png_, whole.at<png_byte>(0, y), nullptr);
        }
      }
    });
    return whole.cropped(region);
  }

 private:
  Extent extent() const {
    return {static_cast<int>(png_get_image_width(png_, info_)),
            static_cast<int>(png_get_image_height(png_, info_))};
  }

  /// libpng reports errors by longjmp, so `calls` must create nothing with a destructor.
  template <typename Calls>
  void guarded(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) == 0) return calls();
    if (input_.ran_out) throw CutOff("PNG", input_.file);
    fail_to_decode("PNG", message_.data());
  }

  [[noreturn]] static void abandon(png_structp png, png_const_charp message) {
    auto& kept = static_cast<Png*>(png_get_error_ptr(png))->message_;
    std::snprintf(kept.data(), kept.size(), "%s", message);
    png_longjmp(png, 1);
  }

  static void supply(png_structp png, png_bytep to, std::size_t count) {
    if (static_cast<Png*>(png_get_io_ptr(png))->input_.read(to, count) < count) png_longjmp(png, 1);
  }

  Input input_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  int passes_ = 1;
  std::array<char, 256> message_{};
  Scratch pixels_;
};

}  // namespace

std::unique_ptr<Codec> open_png(Bytes file) { return std::make_unique<Png>(file); }

}  // namespace feedline::image
