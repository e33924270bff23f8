#include <avif/avif.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <new>

#include "image/codecs/formats.h"
#include "image/memory/scratch.h"

namespace feedline::image {
namespace {

/// It brings 20 MB of encoders with it, so it is loaded only when a file needs it.
class Libavif {
  static constexpr const char* kName = AVIF_VERSION_MAJOR == 0 ? "libavif.so.15" : "libavif.so.16";
  static_assert(AVIF_VERSION >= 110000 && AVIF_VERSION_MAJOR <= 1);
  void* library_ = dlopen(kName, RTLD_NOW | RTLD_LOCAL);

  template <typename Function>
  Function find(const char* name) const {
    void* function = library_ != nullptr ? dlsym(library_, name) : nullptr;
    if (function == nullptr) fail("decoding AVIF needs {}; install libavif", kName);
    return reinterpret_cast<Function>(function);
  }

 public:
  decltype(&avifDecoderCreate) create = find<decltype(create)>("avifDecoderCreate");
  decltype(&avifDecoderDestroy) destroy = find<decltype(destroy)>("avifDecoderDestroy");
  decltype(&avifDecoderSetIOMemory) give = find<decltype(give)>("avifDecoderSetIOMemory");
  decltype(&avifDecoderParse) parse = find<decltype(parse)>("avifDecoderParse");
  decltype(&avifDecoderNextImage) decode = find<decltype(decode)>("avifDecoderNextImage");
  decltype(&avifRGBImageSetDefaults) prepare = find<decltype(prepare)>("avifRGBImageSetDefaults");
  decltype(&avifImageYUVToRGB) to_rgb = find<decltype(to_rgb)>("avifImageYUVToRGB");
  decltype(&avifResultToString) describe = find<decltype(describe)>("avifResultToString");
};

const Libavif& libavif() {
  static const Libavif functions;
  return functions;
}

class Avif final : public Codec {
 public:
  explicit Avif(Bytes file) : file_(file), decoder_(libavif().create(), libavif().destroy) {
    if (!decoder_) throw std::bad_alloc();
  }

  Header read_header() override {
    decoder_->strictFlags = AVIF_STRICT_DISABLED;  // Browsers and Pillow forgive as much.
    check(libavif().give(decoder_.get(), file_.data(), file_.size()));
    check(libavif().parse(decoder_.get()));
    const bool is_grey = decoder_->image->yuvFormat == AVIF_PIXEL_FORMAT_YUV400;
    header_ = {.extent = extent(),
               .channels = decoder_->alphaPresent != 0 ? 4
                           : is_grey                   ? 1
                                                       : 3,
               .orientation = orientation()};
    return header_;
  }

  View read(const Rect& region, bool /*luma_suffices*/) override {
    check(libavif().decode(decoder_.get()));
    if (extent() != header_.extent)
      fail_to_decode("AVIF", "its frame is not of the size that it says");
    const bool is_deep = values() != Values::kBytes && decoder_->image->depth > 8;
    const View whole = pixels_.image(header_.extent, std::max(header_.channels, 3),
                                     is_deep ? DType::kUInt16 : DType::kUInt8);
    avifRGBImage rgb{};
    libavif().prepare(&rgb, decoder_->image);
    if (values() != Values::kStored) rgb.depth = is_deep ? 16 : 8;
    rgb.format = whole.channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.pixels = whole.at<std::uint8_t>(0, 0);
    rgb.rowBytes = whole.row_stride;
    check(libavif().to_rgb(decoder_->image, &rgb));
    return whole.cropped(region).with_channels(0, header_.channels);
  }

 private:
  Extent extent() const {
    return {static_cast<int>(decoder_->image->width), static_cast<int>(decoder_->image->height)};
  }

  /// The file says it as quarter turns and then a mirroring, and not by EXIF.
  int orientation() const {
    constexpr std::array<std::array<int, 4>, 3> kCodes{{{1, 8, 3, 6}, {4, 5, 2, 7}, {2, 7, 4, 5}}};
    const avifImage& image = *decoder_->image;
    const int turns = (image.transformFlags & AVIF_TRANSFORM_IROT) != 0 ? image.irot.angle % 4 : 0;
    // Its one member has another name in each release.
    const int axis = std::bit_cast<std::uint8_t>(image.imir) % 2;
    return kCodes[(image.transformFlags & AVIF_TRANSFORM_IMIR) != 0 ? 1 + axis : 0][turns];
  }

  void check(avifResult result) const {
    if (result == AVIF_RESULT_TRUNCATED_DATA) throw CutOff("AVIF", file_);
    if (result == AVIF_RESULT_NO_CODEC_AVAILABLE) fail("this libavif was built without a decoder");
    if (result != AVIF_RESULT_OK) fail_to_decode("AVIF", libavif().describe(result));
  }

  Bytes file_;
  std::unique_ptr<avifDecoder, void (*)(avifDecoder*)> decoder_;
  Header header_;
  Scratch pixels_;
};

}  // namespace

std::unique_ptr<Codec> open_avif(Bytes file) { return std::make_unique<Avif>(file); }

}  // namespace feedline::image
