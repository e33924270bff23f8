#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "feedline/pipeline.h"
#include "feedline/source.h"
#include "fixtures/photographs.h"
#include "sources_for_tests.h"

namespace feedline::test {
namespace {

struct Spelling {
  std::string name;
  std::function<Node(const Node& files)> crop;

  friend void PrintTo(const Spelling& spelling, std::ostream* out) { *out << spelling.name; }
};

/// One batch through a spelling of the crop, then flips and normalisation that leave whole levels.
Tensor run(const Spelling& spelling, const std::vector<File>& files, bool fuse,
           std::int64_t seed = 1, std::int64_t max_sample_bytes = INT64_MAX) {
  const auto coin = [] { return call("random.coin_flip")[0]; };
  Node images = spelling.crop(files_from(files));
  images = through("flip", images, {{"horizontal", coin()}, {"vertical", coin()}});
  images = through("crop_mirror_normalize", images, {{"mirror", coin()}, {"mean", 125.0}});
  Pipeline pipeline({images}, {.batch_size = static_cast<int>(files.size()),
                               .seed = seed,
                               .prefetch_queue_depth = 1,
                               .max_sample_bytes = max_sample_bytes,
                               .fuse = fuse});
  const Outputs outputs = pipeline.run().value();
  return outputs[0].as_tensor();
}

class Fusion : public testing::TestWithParam<Spelling> {};

TEST_P(Fusion, AgreesWithEachOperatorOnItsOwn) {
  std::vector<File> files(8);
  std::ranges::generate(files, [index = 0]() mutable { return fixtures::photograph(index++, 1); });
  const Tensor fused = run(GetParam(), files, true);
  const Tensor unfused = run(GetParam(), files, false);
  ASSERT_EQ(fused.shape(), (Shape{8, 3, 224, 224}));
  EXPECT_TRUE(std::ranges::equal(fused.values<float>(), unfused.values<float>()));
}

TEST_P(Fusion, StoresNoDecodedImage) {
  // The limit has room for the file and the result, but not for a twelfth of the pixels.
  constexpr std::int64_t kLimit = 700'000;
  const File file = fixtures::encode_jpeg(fixtures::paint(2000, 2000, 3, 1), {.quality = 30});
  EXPECT_EQ(run(GetParam(), {file}, true, 1, kLimit).shape(), (Shape{1, 3, 224, 224}));
  EXPECT_THAT([&] { run(GetParam(), {file}, false, 1, kLimit); }, fails_with("over the limit"));
}

TEST_P(Fusion, RefusesDamageBelowTheWindow) {
  File file = fixtures::encode_jpeg(fixtures::paint(300, 400, 3, 1));
  file.erase(file.end() - file.size() / 10, file.end() - 2);
  for (int seed = 0; seed < 24; ++seed) {
    for (const bool fuse : {true, false}) {
      EXPECT_THAT([&] { run(GetParam(), {file}, fuse, seed); }, fails_with("premature end"));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Spellings, Fusion,
    testing::Values(
        Spelling{"RandomResizedCrop",
                 [](const Node& files) {
                   return through("random_resized_crop", through("decoders.image", files),
                                  {{"size", 224.0}});
                 }},
        Spelling{"RandomCropThenResize",
                 [](const Node& files) {
                   const Node window = through("decoders.image_random_crop", files);
                   const Node resized = through("resize", window, {{"size", 448.0}});
                   return through("crop", resized, {{"crop", 224.0}, {"crop_pos_y", 0.0}});
                 }},
        Spelling{"ResizeThenCentreCrop",
                 [](const Node& files) {
                   const Node whole = through("decoders.image", files);
                   const Node resized = through("resize", whole, {{"resize_shorter", 256.0}});
                   return through("crop", resized, {{"crop", 224.0}});
                 }}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace feedline::test
