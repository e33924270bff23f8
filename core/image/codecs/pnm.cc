#include <pthread.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csetjmp>
#include <cstdio>
#include <mutex>
#include <new>
#include <vector>

#include "image/codecs/formats.h"
#include "image/scratch.h"

// Last, since it defines macros with common names.
#include <netpbm/pam.h>

namespace feedline::image {
namespace {

/// The library keeps its error handling in globals, so it serves one thread at a time.
struct Netpbm {
  Netpbm() {
    const auto unlock = [] { turn.unlock(); };
    pthread_atfork([] { turn.lock(); }, unlock, unlock);
  }
  static inline std::mutex turn;
  static inline std::array<char, 256> message;
} const kNetpbm;

class Pnm final : public Codec {
 public:
  explicit Pnm(Bytes file)
      : file_(file), stream_(fmemopen(const_cast<std::uint8_t*>(file.data()), file.size(), "r")) {
    if (stream_ == nullptr) throw std::bad_alloc();
  }
  ~Pnm() override { std::fclose(stream_); }

  Header read_header() override {
    // PAM_STRUCT_SIZE(tuple_type), which the library's macro works out through a null pointer.
    constexpr int kSize = offsetof(pam, tuple_type) + sizeof(pam::tuple_type);
    guarded([&] { pnm_readpaminit(stream_, &pam_, kSize); });
    return {{pam_.width, pam_.height}, static_cast<int>(pam_.depth)};
  }

  View read(const Rect& region, bool /*luma_suffices*/) override {
    const Extent extent{pam_.width, pam_.height};
    const int channels = static_cast<int>(pam_.depth);
    const Bytes raster = file_.subspan(std::ftell(stream_));
    const int most_per_byte = pam_.format == RPBM_FORMAT ? CHAR_BIT : 1;
    if (extent.area() > std::ssize(raster) * most_per_byte / channels) throw CutOff("PNM", file_);

    // The usual kind holds the pixels as they are, and need not wait for the library.
    const bool is_ready =
        (pam_.format == RPGM_FORMAT || pam_.format == RPPM_FORMAT) && pam_.maxval == 255;
    if (!is_ready) return read_rows(pixels_.image(extent, channels)).cropped(region);
    auto* data = reinterpret_cast<std::byte*>(const_cast<std::uint8_t*>(raster.data()));
    return pixels_.copy_of(
        View::interleaved(data, DType::kUInt8, extent, channels).cropped(region));
  }

 private:
  View read_rows(const View& whole) {
    constexpr int kWidest = 1'000'000;  // A row takes up to 32 bytes a pixel.
    if (pam_.width > kWidest) fail_to_decode("PNM", "it is over a million pixels wide");
    std::vector<sample> levels(whole.row_stride);
    std::vector<tuple> row(pam_.width);
    for (std::size_t x = 0; x < row.size(); ++x) row[x] = &levels[x * pam_.depth];
    for (int y = 0; y < pam_.height; ++y) {
      guarded([&] { pnm_readpamrow(&pam_, row.data()); });
      std::ranges::transform(levels, whole.at<std::uint8_t>(0, y), [&](sample level) {
        return static_cast<std::uint8_t>(pnm_scalesample(level, pam_.maxval, 255));
      });
    }
    return whole;
  }

  /// The library leaves by longjmp, so `calls` must hold nothing that has a destructor.
  template <typename Calls>
  void guarded(const Calls& calls) {
    const std::lock_guard lock(Netpbm::turn);
    pm_setusererrormsgfn([](const char* text) {
      std::snprintf(Netpbm::message.data(), Netpbm::message.size(), "%s", text);
    });
    pm_setjmpbuf(&escape_);
    if (setjmp(escape_) == 0) {
      calls();
      return pm_setjmpbuf(nullptr);
    }
    pm_setjmpbuf(nullptr);
    if (std::feof(stream_) != 0) throw CutOff("PNM", file_);
    fail_to_decode("PNM", Netpbm::message.data());
  }

  Bytes file_;
  std::FILE* stream_;
  pam pam_{};
  std::jmp_buf escape_{};
  Scratch pixels_;
};

}  // namespace

std::unique_ptr<Codec> open_pnm(Bytes file) { return std::make_unique<Pnm>(file); }

}  // namespace feedline::image
