#include "base/fail.h"
#include "fixtures/fuzzing/target.h"
#include "image/decoder.h"

namespace feedline::fuzzing {
namespace {

bool accepts_bmp(std::string_view input) try {
  if (!input.starts_with("BM")) return false;
  image::Decoder decoder(image::as_bytes(input),
                         {.color = ColorSpace::kAnyData, .max_pixels = 1 << 16});
  const image::View pixels = decoder.read({0, 0, decoder.extent().width, decoder.extent().height});
  require(pixels.extent == decoder.extent() && pixels.channels == decoder.channels(),
          "the pixels are as the header says");
  return true;
} catch (const BadSample&) {
  return false;
}

Texts bmp_seeds() {
  const auto file = [](char bits, char coding, const std::string& pixels) {
    std::string head(14 + 40 + 16, '\0');
    head.replace(0, 2, "BM");
    head[10] = static_cast<char>(head.size());
    head[14] = 40;
    head[18] = head[22] = 2;
    head[28] = bits;
    head[30] = coding;
    head[54] = head[59] = 31;
    return head + pixels;
  };
  using namespace std::string_literals;
  const std::string plain(16, '\1'), runs = "\2\1\0\0\0\2\1\0\0\3\1\2\3\0\0\1"s;
  return {file(1, 0, plain),  file(24, 0, plain), file(32, 0, plain),
          file(16, 3, plain), file(8, 1, runs),   file(4, 2, runs)};
}

const Registration kBmp("bmp", {accepts_bmp, bmp_seeds});

}  // namespace
}  // namespace feedline::fuzzing
