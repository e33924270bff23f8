#include "image/decoder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

#include "base/random.h"
#include "feedline/error.h"
#include "fixtures/photographs.h"

namespace feedline::image {
namespace {

using fixtures::encode_jpeg;
using fixtures::exif_with;
using fixtures::paint;
using fixtures::with_exif;
using File = std::vector<std::uint8_t>;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::uint8_t> pixels_of(const View& view) {
  std::vector<std::uint8_t> pixels(view.extent.area() * view.channels);
  copy(view, View::interleaved(reinterpret_cast<std::byte*>(pixels.data()), DType::kUInt8,
                               view.extent, view.channels));
  return pixels;
}

View read_whole(Decoder& decoder) {
  return decoder.read({0, 0, decoder.extent().width, decoder.extent().height});
}

std::vector<std::uint8_t> decoded(const File& file, const DecodeOptions& options = {}) {
  Decoder decoder(file, options);
  return pixels_of(read_whole(decoder));
}

TEST(Decoder, ARegionEqualsThatPartOfTheWhole) {
  Random random(1);
  const auto between = [&](int low, int high) -> int { return low + random.below(high - low + 1); };
  for (int trial = 0; trial < 120; ++trial) {
    const int channels = std::array{1, 3, 3, 3, 4}[trial % 5];
    const int subsample_x = std::array{1, 2, 2, 4}[random.below(4)];
    const fixtures::JpegOptions options{.subsample_x = subsample_x,
                                        .subsample_y = subsample_x == 4 ? 1 : between(1, 2),
                                        .progressive = random.below(4) == 0,
                                        .restart_rows = between(0, 1)};
    const auto picture = paint(between(1, 100), between(1, 100), channels, trial);
    const File file = with_exif(encode_jpeg(picture, options), exif_with(between(1, 8)));
    Decoder decoder(file, {});
    const View whole = read_whole(decoder);
    for (int region = 0; region < 25; ++region) {
      const auto [width, height] = whole.extent;
      const int x = between(0, width - 1), y = between(0, height - 1);
      const Rect rect{x, y, between(1, width - x), between(1, height - y)};
      ASSERT_TRUE(pixels_of(Decoder(file, {}).read(rect)) == pixels_of(whole.cropped(rect)))
          << "trial " << trial << ", " << rect.width << "x" << rect.height << " at " << x << ","
          << y;
    }
  }
}

TEST(Decoder, GivesBackThePictureInEachChannelOrder) {
  const auto picture = paint(40, 30, 3, 1);
  const File file = encode_jpeg(picture, {.quality = 100});
  const auto rgb = decoded(file);
  const auto bgr = decoded(file, {.color = ColorSpace::kBgr});
  for (std::size_t i = 0; i < rgb.size(); ++i) {
    ASSERT_NEAR(rgb[i], picture.pixels[i], 4);
    ASSERT_EQ(rgb[i], bgr[i - i % 3 + 2 - i % 3]);
  }
}

TEST(Decoder, TurnsAnImageUprightUnlessToldNotTo) {
  const File plain = encode_jpeg(paint(3, 2, 1, 1));
  const File turned = with_exif(plain, exif_with(6));
  const auto p = decoded(plain, {.color = ColorSpace::kGray});
  EXPECT_EQ(Decoder(turned, {}).extent(), (Extent{2, 3}));
  EXPECT_EQ(decoded(turned, {.color = ColorSpace::kGray}),
            (File{p[3], p[0], p[4], p[1], p[5], p[2]}));
  EXPECT_EQ(decoded(turned, {.color = ColorSpace::kGray, .adjust_orientation = false}), p);
}

TEST(Exif, DamagedDataMeansUpright) {
  const File exif = exif_with(6);
  for (std::size_t size = 0; size < 20; ++size) {
    EXPECT_EQ(read_orientation(File(exif.begin(), exif.begin() + size)), Orientation{}) << size;
  }
  EXPECT_EQ(read_orientation(exif_with(9)), Orientation{});
}

TEST(Decoder, RefusesWhatIsNoImage) {
  const std::string page = "<html>Not found</html>";
  EXPECT_THAT([] { decoded({}); }, ThrowsMessage<Error>(HasSubstr("empty")));
  EXPECT_THAT(
      [&] {
        decoded({page.begin(), page.end()});
      },
      ThrowsMessage<Error>(HasSubstr("<html>")));
}

TEST(Decoder, RefusesAJpegCutOffAnywhereEvenBelowTheRegion) {
  for (const bool progressive : {false, true}) {
    const File file = encode_jpeg(paint(40, 40, 3, 1), {.progressive = progressive});
    for (auto end = file.begin(); end != file.end(); ++end) {
      const File cut(file.begin(), end);
      ASSERT_THROW(Decoder(cut, {}).read({0, 0, 1, 1}), Error) << cut.size();
    }
  }
}

TEST(Decoder, RefusesAJpegWithAHoleRatherThanPaintItGrey) {
  File file = encode_jpeg(paint(80, 80, 3, 1));
  file.erase(file.begin() + file.size() / 2, file.end() - 2);
  EXPECT_THAT([&] { decoded(file); }, ThrowsMessage<Error>(HasSubstr("premature end")));
}

TEST(Decoder, AcceptsStrayBytesThatCostNoPixels) {
  const File clean = encode_jpeg(paint(40, 40, 3, 1));
  File file = clean;
  constexpr int kAfterJfifHeader = 20;
  file.insert(file.begin() + kAfterJfifHeader, 3, 0);
  file.resize(file.size() + 100, 7);
  EXPECT_EQ(decoded(file), decoded(clean));
}

TEST(Decoder, OffersAGpuOnlyThePlainestJpegs) {
  const auto offers = [](const File& file) {
    return !Decoder(file, {.on_gpu = true}).jpeg_for_gpu().empty();
  };
  const auto jpeg = [](int channels, const fixtures::JpegOptions& options = {}) {
    return encode_jpeg(paint(64, 64, channels, 1), options);
  };
  const File plain = jpeg(3);
  EXPECT_TRUE(offers(plain));
  EXPECT_TRUE(offers(jpeg(1, {.restart_rows = 1})));
  EXPECT_TRUE(offers(jpeg(3, {.subsample_x = 1, .subsample_y = 2})));
  EXPECT_FALSE(offers(jpeg(1, {.subsample_x = 2, .subsample_y = 2})));
  EXPECT_FALSE(offers(jpeg(4)));
  EXPECT_FALSE(offers(jpeg(3, {.progressive = true})));
  EXPECT_FALSE(offers(jpeg(3, {.subsample_x = 4})));

  const auto offset_of = [&](std::uint8_t marker) {
    const File wanted{0xFF, marker};
    return std::search(plain.begin(), plain.end(), wanted.begin(), wanted.end()) - plain.begin();
  };
  const auto patched = [&](File file, std::ptrdiff_t at, const File& bytes) {
    std::ranges::copy(bytes, file.begin() + at);
    return file;
  };
  const std::ptrdiff_t frame = offset_of(0xC0), scan = offset_of(0xDA);
  EXPECT_FALSE(offers(patched(patched(plain, frame + 10, {'R'}), scan + 5, {'R'})))
      << "RGB by its channels' names";
  EXPECT_FALSE(offers(patched(plain, scan + 2, {0, 8, 1, 1, 0, 0, 63, 0})))
      << "a scan for each channel";
  EXPECT_FALSE(offers(patched(plain, scan + 6, {0x22}))) << "a third pair of tables";
  File adobe{0xEE, 0, 16, 'A', 'd', 'o', 'b', 'e', 0, 100, 0, 0, 0, 0, 1};  // In place of JFIF's.
  EXPECT_TRUE(offers(patched(plain, 3, adobe)));
  adobe.back() = 0;
  EXPECT_FALSE(offers(patched(plain, 3, adobe))) << "RGB by Adobe's marker";
}

TEST(Decoder, RefusesTooManyPixelsFromTheHeaderAlone) {
  File file = encode_jpeg(paint(10, 10, 3, 1));
  EXPECT_NO_THROW(Decoder(file, {.max_pixels = 100}));
  EXPECT_THROW(Decoder(file, {.max_pixels = 99}), Error);

  const File marker{0xFF, 0xC0};
  const auto frame = std::search(file.begin(), file.end(), marker.begin(), marker.end());
  std::fill_n(frame + 5, 4, 0xF0);
  EXPECT_THAT([&] { Decoder(file, {}); }, ThrowsMessage<Error>(HasSubstr("61680x61680")));
}

}  // namespace
}  // namespace feedline::image
