#include <openjpeg.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <new>

#include "base/saturate.h"
#include "image/codecs/formats.h"
#include "image/memory/scratch.h"

namespace feedline::image {
namespace {

class Jpeg2000 final : public Codec {
 public:
  explicit Jpeg2000(Bytes file) : input_{file} {}
  ~Jpeg2000() override {
    opj_image_destroy(image_);
    opj_destroy_codec(codec_);
    opj_stream_destroy(stream_);
  }

  Header read_header() override {
    // The library would take zeros in place of the file's end for a part of the picture.
    if (as_text(input_.file).rfind("\xFF\xD9") == std::string_view::npos)
      throw CutOff("JPEG 2000", input_.file);
    open();
    check(opj_read_header(stream_, codec_, &image_));
    const auto side = [](OPJ_UINT32 pixels) {
      return static_cast<int>(std::min<OPJ_UINT32>(pixels, INT_MAX));
    };
    extent_ = {side(image_->x1 - image_->x0), side(image_->y1 - image_->y0)};
    return {extent_, palette_channels() > 0 && values() != Values::kStored ? palette_channels()
                                                                           : channels()};
  }

  View read(const Rect& region, bool /*luma_suffices*/) override {
    check(opj_decode(codec_, stream_, image_));
    check(opj_end_decompress(codec_, stream_));
    require_every_tile();
    if (image_->color_space == OPJ_CLRSPC_CMYK) fail_to_decode("JPEG 2000", "it is CMYK");
    const bool is_deep = values() != Values::kBytes && image_->comps[0].prec > 8;
    const View part =
        pixels_.image(region.extent(), channels(), is_deep ? DType::kUInt16 : DType::kUInt8);
    is_deep ? draw<std::uint16_t>(region, part) : draw<std::uint8_t>(region, part);
    return part;
  }

 private:
  /// Zero if there is no palette. The library tells of one only after it has decoded the file.
  int palette_channels() const {
    constexpr std::size_t kCountAt = 6;
    if (is_bare()) return 0;
    const std::string_view boxes =
        as_text(input_.file).substr(0, as_text(input_.file).find("jp2c"));
    const std::size_t at = boxes.find("pclr");
    return at != std::string_view::npos && at + kCountAt < boxes.size() ? input_.file[at + kCountAt]
                                                                        : 0;
  }

  bool is_bare() const { return input_.file[0] == 0xFF; }

  /// The library leaves a missing one black, and then cannot list the tiles.
  void require_every_tile() const {
    opj_codestream_index_t* index = opj_get_cstr_index(codec_);
    if (index == nullptr) fail_to_decode("JPEG 2000", "a tile is missing");
    opj_destroy_cstr_index(&index);
  }

  /// Decoding applies a palette, which may change their number.
  int channels() const {
    const auto is_usual = [](const opj_image_comp_t& each) { return each.prec <= 16; };
    if (image_->numcomps > 4 ||
        !std::all_of(image_->comps, image_->comps + image_->numcomps, is_usual)) {
      fail_to_decode("JPEG 2000", "it has over 4 channels, or values of over 16 bits");
    }
    return static_cast<int>(image_->numcomps);
  }

  template <typename T>
  void draw(const Rect& region, const View& target) const {
    constexpr float kWhite = std::numeric_limits<T>::max();
    // A bare code stream names no colour space, but only chroma is ever subsampled.
    const bool is_ycc = target.channels >= 3 && (image_->color_space == OPJ_CLRSPC_SYCC ||
                                                 image_->comps[1].dx > image_->comps[0].dx);
    for (int c = 0; c < target.channels; ++c) {
      const opj_image_comp_t& plane = image_->comps[c];
      if (plane.data == nullptr || plane.w == 0 || plane.h == 0)
        fail_to_decode("JPEG 2000", "a channel is missing");
      const int middle = plane.sgnd != 0 ? 1 << (plane.prec - 1) : 0;
      const float gain =
          values() == Values::kStored ? 1 : kWhite / static_cast<float>((1 << plane.prec) - 1);
      for (int y = 0; y < region.height; ++y) {
        const OPJ_INT32* row =
            plane.data + std::size_t{std::min((region.y + y) / plane.dy, plane.h - 1)} * plane.w;
        for (int x = 0; x < region.width; ++x) {
          const OPJ_INT32 level = row[std::min((region.x + x) / plane.dx, plane.w - 1)];
          *target.at<T>(x, y, c) = saturate<T>((static_cast<float>(level) + middle) * gain);
        }
      }
    }
    for (std::int64_t i = 0; is_ycc && i < target.extent.area(); ++i) {
      T* pixel = target.at<T>(0, 0) + i * target.channels;
      const float luma = pixel[0], blue = pixel[1] - (kWhite + 1) / 2,
                  red = pixel[2] - (kWhite + 1) / 2;
      pixel[0] = saturate<T>(luma + 1.402F * red);
      pixel[1] = saturate<T>(luma - 0.344136F * blue - 0.714136F * red);
      pixel[2] = saturate<T>(luma + 1.772F * blue);
    }
  }

  void open() {
    constexpr std::size_t kBufferBytes = 64 << 10;
    codec_ = opj_create_decompress(is_bare() ? OPJ_CODEC_J2K : OPJ_CODEC_JP2);
    stream_ = opj_stream_create(kBufferBytes, OPJ_STREAM_READ);
    if (codec_ == nullptr || stream_ == nullptr) throw std::bad_alloc();
    opj_set_error_handler(codec_, keep_error, this);
    opj_stream_set_user_data(stream_, &input_, nullptr);
    opj_stream_set_user_data_length(stream_, input_.file.size());
    opj_stream_set_read_function(stream_, [](void* to, OPJ_SIZE_T count, void* input) {
      const std::size_t copied = static_cast<Input*>(input)->read(to, count);
      return copied > 0 ? copied : SIZE_MAX;
    });
    opj_stream_set_skip_function(stream_, [](OPJ_OFF_T count, void* input) {
      static_cast<Input*>(input)->position += count;
      return count;
    });
    opj_stream_set_seek_function(stream_, [](OPJ_OFF_T to, void* input) {
      static_cast<Input*>(input)->position = to;
      return OPJ_TRUE;
    });
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    if (values() == Values::kStored && palette_channels() > 0)
      parameters.flags |= OPJ_DPARAMETERS_IGNORE_PCLR_CMAP_CDEF_FLAG;
    check(opj_setup_decoder(codec_, &parameters));
    // Otherwise a file that is cut off would give a blurred picture.
    check(opj_decoder_set_strict_mode(codec_, OPJ_TRUE));
  }

  void check(OPJ_BOOL succeeded) const {
    if (succeeded != 0 && message_[0] == '\0') return;
    const std::string_view message = message_[0] != '\0' ? message_.data() : "it is damaged";
    fail_to_decode("JPEG 2000", message.substr(0, message.find('\n')));
  }

  static void keep_error(const char* message, void* self) {
    auto& kept = static_cast<Jpeg2000*>(self)->message_;
    if (kept[0] == '\0') std::snprintf(kept.data(), kept.size(), "%s", message);
  }

  Input input_;
  opj_codec_t* codec_ = nullptr;
  opj_stream_t* stream_ = nullptr;
  opj_image_t* image_ = nullptr;
  Extent extent_;
  std::array<char, 256> message_{};
  Scratch pixels_;
};

}  // namespace

std::unique_ptr<Codec> open_jpeg2000(Bytes file) { return std::make_unique<Jpeg2000>(file); }

}  // namespace feedline::image
