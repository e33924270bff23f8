#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "image/codecs/formats.h"
#include "image/memory/scratch.h"

namespace feedline::image {
namespace {

class Gif final : public Codec {
 public:
  explicit Gif(Bytes file) : input_{file} {}
  ~Gif() override { DGifCloseFile(gif_, nullptr); }

  Header read_header() override {
    int error = 0;
    gif_ = DGifOpen(&input_, supply, &error);
    if (gif_ == nullptr) abandon(error);
    if (!next_frame()) fail_to_decode("GIF", "it has no frame");
    const GifImageDesc& frame = gif_->Image;
    if (frame.Width == 0 || frame.Height == 0) fail_to_decode("GIF", "its first frame is empty");
    header_ = {{std::max(gif_->SWidth, frame.Left + frame.Width),
                std::max(gif_->SHeight, frame.Top + frame.Height)},
               values() == Values::kStored            ? 1
               : transparent_ == NO_TRANSPARENT_COLOR ? 3
                                                      : 4};
    return header_;
  }

  View read(const Rect& region, bool /*luma_suffices*/) override {
    const View canvas = pixels_.image(header_.extent, header_.channels);
    draw_frame(canvas);
    while (next_frame()) skip_frame();  // Only so as to notice a file that is cut off.
    return canvas.cropped(region);
  }

 private:
  using Palette = std::array<std::array<std::uint8_t, 4>, 256>;

  /// Reads up to the next frame's pixels. False at the end of the file.
  bool next_frame() {
    for (GifRecordType record{};;) {
      check(DGifGetRecordType(gif_, &record));
      if (record == TERMINATE_RECORD_TYPE) return false;
      if (record == IMAGE_DESC_RECORD_TYPE) {
        check(DGifGetImageHeader(gif_));
        return true;
      }
      int code = 0;
      GifByteType* block = nullptr;
      check(DGifGetExtension(gif_, &code, &block));
      if (GraphicsControlBlock control{};
          code == GRAPHICS_EXT_FUNC_CODE && block != nullptr &&
          DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK) {
        transparent_ = control.TransparentColor;
      }
      while (block != nullptr) check(DGifGetExtensionNext(gif_, &block));
    }
  }

  void skip_frame() {
    int code_size = 0;
    GifByteType* block = nullptr;
    check(DGifGetCode(gif_, &code_size, &block));
    while (block != nullptr) check(DGifGetCodeNext(gif_, &block));
  }

  Palette palette() const {
    const ColorMapObject* map =
        gif_->Image.ColorMap != nullptr ? gif_->Image.ColorMap : gif_->SColorMap;
    if (map == nullptr) fail_to_decode("GIF", "it has no palette");
    Palette colors{};
    for (int i = 0; i < map->ColorCount; ++i) {
      colors[i] = {map->Colors[i].Red, map->Colors[i].Green, map->Colors[i].Blue, 255};
    }
    if (transparent_ != NO_TRANSPARENT_COLOR) colors[transparent_][3] = 0;
    for (int i = 0; values() == Values::kStored && i < 256; ++i) colors[i][0] = i;
    return colors;
  }

  void draw_frame(const View& canvas) {
    const Palette colors = palette();
    const GifImageDesc& frame = gif_->Image;
    if (Extent{frame.Width, frame.Height} != canvas.extent) {
      for (int c = 0; c < canvas.channels; ++c) {
        fill(canvas.with_channels(c, 1), colors[std::max(transparent_, 0)][c]);
      }
    }
    std::vector<GifPixelType> indices(frame.Width);
    const auto draw_rows = [&](int first, int step) {
      for (int y = first; y < frame.Height; y += step) {
        check(DGifGetLine(gif_, indices.data(), frame.Width));
        auto* out = canvas.at<std::uint8_t>(frame.Left, frame.Top + y);
        for (const auto i : indices) out = std::copy_n(colors[i].begin(), canvas.channels, out);
      }
    };
    if (!frame.Interlace) return draw_rows(0, 1);
    for (const auto& [first, step] : {std::pair{0, 8}, {4, 8}, {2, 4}, {1, 2}}) {
      draw_rows(first, step);
    }
  }

  void check(int status) const {
    if (status != GIF_OK) abandon(gif_->Error);
  }

  [[noreturn]] void abandon(int error) const {
    if (input_.ran_out) throw CutOff("GIF", input_.file);
    const char* why = GifErrorString(error);
    fail_to_decode("GIF", why != nullptr ? why : "it is damaged");
  }

  static int supply(GifFileType* gif, GifByteType* to, int count) {
    return static_cast<int>(static_cast<Input*>(gif->UserData)->read(to, count));
  }

  Input input_;
  GifFileType* gif_ = nullptr;
  int transparent_ = NO_TRANSPARENT_COLOR;
  Header header_;
  Scratch pixels_;
};

}  // namespace

std::unique_ptr<Codec> open_gif(Bytes file) { return std::make_unique<Gif>(file); }

}  // namespace feedline::image
