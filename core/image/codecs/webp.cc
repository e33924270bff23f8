#include <webp/decode.h>
#include <webp/demux.h>

#include "image/codecs/formats.h"
#include "image/memory/scratch.h"

namespace feedline::image {
namespace {

class Webp final : public Codec {
 public:
  explicit Webp(Bytes file) : file_(file) {}
  ~Webp() override { WebPDemuxDelete(chunks_); }

  Header read_header() override {
    const WebPData data{file_.data(), file_.size()};
    WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
    chunks_ = WebPDemuxPartial(&data, &state);
    if (state == WEBP_DEMUX_PARSE_ERROR) fail_to_decode("WebP", "its chunks are damaged");
    if (state != WEBP_DEMUX_DONE) throw CutOff("WebP", file_);
    header_ = {{static_cast<int>(WebPDemuxGetI(chunks_, WEBP_FF_CANVAS_WIDTH)),
                static_cast<int>(WebPDemuxGetI(chunks_, WEBP_FF_CANVAS_HEIGHT))},
               (WebPDemuxGetI(chunks_, WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG) != 0 ? 4 : 3,
               exif()};
    return header_;
  }

  /// An animation's first frame may cover just a part of a transparent canvas.
  View read(const Rect& region, bool /*luma_suffices*/) override {
    WebPIterator frame{};
    if (WebPDemuxGetFrame(chunks_, 1, &frame) == 0) fail_to_decode("WebP", "it has no frame");
    const View canvas = pixels_.image(header_.extent, header_.channels);
    if (Extent{frame.width, frame.height} != canvas.extent) fill(canvas, 0);
    auto* const corner = canvas.at<std::uint8_t>(frame.x_offset, frame.y_offset);
    const auto room = canvas.at<std::uint8_t>(0, canvas.extent.height) - corner;
    WebPDecoderConfig config{};
    config.output.colorspace = canvas.channels == 4 ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA = {corner, static_cast<int>(canvas.row_stride),
                            static_cast<std::size_t>(room)};
    const VP8StatusCode status = WebPDecode(frame.fragment.bytes, frame.fragment.size, &config);
    if (status == VP8_STATUS_OUT_OF_MEMORY) fail_to_decode("WebP", "out of memory");
    if (status != VP8_STATUS_OK) fail_to_decode("WebP", "its pixels are damaged");
    return canvas.cropped(region);
  }

 private:
  Bytes exif() const {
    WebPChunkIterator found{};
    if (WebPDemuxGetChunk(chunks_, "EXIF", 1, &found) == 0) return {};
    const Bytes exif(found.chunk.bytes, found.chunk.size);
    return as_text(exif).starts_with(kExifPrefix) ? exif.subspan(kExifPrefix.size()) : exif;
  }

  Bytes file_;
  WebPDemuxer* chunks_ = nullptr;
  Header header_;
  Scratch pixels_;
};

}  // namespace

std::unique_ptr<Codec> open_webp(Bytes file) { return std::make_unique<Webp>(file); }

}  // namespace feedline::image
