// The CUDA back end alone. The suite Cuda needs a card.

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <future>
#include <vector>

#include "base/arithmetic.h"
#include "card_for_tests.h"
#include "feedline/error.h"
#include "fixtures/photographs.h"
#include "gpu/failure.h"
#include "gpu/image_device.h"
#include "gpu/staging.h"
#include "image/decoder.h"

namespace feedline::test {
namespace {

using gpu::Memory;
using testing::HasSubstr;
using testing::ThrowsMessage;

#ifdef FEEDLINE_HAS_CUDA
TEST(CudaLibrary, LoadsWithoutADriverAndSaysWhatIsMissing) {
  if (std::filesystem::exists("/dev/nvidiactl") || std::filesystem::exists("/dev/dxg")) {
    GTEST_SKIP() << "this machine has a driver";
  }
  gpu::Backend& backend = gpu::backend();
  const auto names_the_fix = ThrowsMessage<gpu::Failure>(
      testing::AllOf(HasSubstr("cudaGetDeviceCount failed"),
                     testing::ContainsRegex("install an NVIDIA driver|VISIBLE_DEVICES")));
  EXPECT_THAT([&] { backend.open(std::nullopt); }, names_the_fix);
  char byte = 0;
  EXPECT_THAT([&] { backend.download(&byte, &byte, 1, 0); }, names_the_fix);
}
#endif

TEST_F(Cuda, AWrongIdSaysHowManyGpusThereAre) {
  for (const int id : {-1, 1000}) {
    EXPECT_THAT([&] { gpu::backend().open(id); },
                ThrowsMessage<Error>(HasSubstr("this process sees")));
  }
}

TEST_F(Cuda, RunningOutOfMemoryDoesNoHarm) {
  EXPECT_EQ(device().allocate(Memory::kDevice, std::size_t{1} << 42), nullptr);
  for (const Memory memory : {Memory::kDevice, Memory::kPinned}) {
    std::byte* data = device().allocate(memory, 100);
    ASSERT_NE(data, nullptr);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(data) % 256, 0);
    device().free(memory, data);
  }
  pool().synchronize();
}

TEST_F(Cuda, AThreadWithNoContextIsLeftWithNone) {
  auto* get_context = reinterpret_cast<int (*)(void**)>(
      dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), "cuCtxGetCurrent"));
  std::async(std::launch::async, [&] {
    const auto other = std::make_shared<gpu::Pool>(gpu::backend().open(std::nullopt));
    std::byte byte{};
    gpu::backend().download(&byte, other->acquire(Memory::kDevice, 1).get(), 1, 0);
    other->synchronize();
    void* context = &byte;
    EXPECT_EQ(get_context(&context), 0);
    EXPECT_EQ(context, nullptr);
  }).get();
}

TEST_F(Cuda, AnEventWaitsForWhatAnotherThreadQueued) {
  constexpr std::size_t kBytes = std::size_t{64} << 20;
  const auto from = pool().acquire(Memory::kPinned, kBytes);
  const auto on_device = pool().acquire(Memory::kDevice, kBytes);
  const auto to = pool().acquire(Memory::kPinned, kBytes);
  const auto event = device().create_event();
  std::uint8_t round = 0;
  for (const Stream stream : {Stream{0}, Stream{1}, Stream{2}, device().stream()}) {
    const std::byte value{++round};
    std::fill_n(from.get(), kBytes, value);
    std::async(std::launch::async, [&] {
      device().copy(on_device.get(), from.get(), kBytes, stream);
      device().copy(to.get(), on_device.get(), kBytes, stream);
    }).get();
    event->record(stream);
    event->wait();
    EXPECT_EQ(to.get()[kBytes - 1], value) << "stream " << stream;
    EXPECT_TRUE(event->passed());
    std::byte downloaded{};
    gpu::backend().download(&downloaded, on_device.get() + kBytes - 1, 1, stream);
    EXPECT_EQ(downloaded, value);
  }
}

/// Ragged regions of JPEGs of every plain kind, against the CPU's decoder.
void check_decoding(gpu::Pool& pool, int count) {
  gpu::Device& device = pool.device();
  gpu::Staging staging(pool);
  std::vector<gpu::JpegRegion> jpegs;
  std::vector<image::Rect> wanted;
  for (int i = 0; i < count; ++i) {
    const int width = 131 + 5 * i, height = 190 - i;
    const auto file = fixtures::encode_jpeg(fixtures::paint(width, height, i % 5 == 4 ? 1 : 3, i),
                                            {.subsample_x = i % 5 == 1 || i % 5 == 2 ? 2 : 1,
                                             .subsample_y = i % 5 == 2 || i % 5 == 3 ? 2 : 1,
                                             .restart_rows = i % 7 == 6 ? 1 : 0});
    const image::Rect part = wanted.emplace_back(i % 3 == 0 ? image::Rect{0, 0, width, height}
                                                            : image::Rect{17 + i, 33, 70, 51});
    const auto region = device.images().region_for(file, {width, height}, part);
    ASSERT_TRUE(region) << "nvJPEG is missing, or it refused image " << i;
    auto* pinned = reinterpret_cast<std::uint8_t*>(staging.pinned(file.size()));
    std::ranges::copy(file, pinned);
    const std::size_t pitch = round_up(std::size_t{3} * region->width, 256);
    jpegs.push_back(
        {{pinned, file.size()}, *region, staging.on_device(pitch * region->height), pitch});
  }
  ASSERT_TRUE(device.images().decode(jpegs));

  for (int i = 0; i < count; ++i) {
    const auto& [file, region, target, pitch] = jpegs[i];
    auto* got = reinterpret_cast<std::uint8_t*>(staging.pinned(pitch * region.height));
    device.copy(got, target, pitch * region.height, device.stream());
    pool.synchronize();
    got += (wanted[i].y - region.y) * pitch + (wanted[i].x - region.x) * 3;
    image::Decoder decoder(file, {});
    const image::View pixels = decoder.read(wanted[i]);
    double sum = 0;
    for (int y = 0; y < pixels.extent.height; ++y) {
      for (int x = 0; x < 3 * pixels.extent.width; ++x) {
        sum += std::abs(got[y * pitch + x] - *pixels.at<std::uint8_t>(x / 3, y, x % 3));
      }
    }
    EXPECT_LE(sum / (3 * pixels.extent.area()), 1.5) << "image " << i << " of " << count;
  }
}

TEST_F(Cuda, TwoThreadsDecodeBatchesOfChangingSizes) {
  const auto decode = [&](const std::vector<int>& counts) {
    for (const int count : counts) check_decoding(pool(), count);
  };
  // Without a hardware decoder, nvJPEG changes its method above 50 images.
  auto other = std::async(std::launch::async, decode, std::vector{1, 60, 7});
  decode({20, 3, 101});
  other.get();
}

TEST_F(Cuda, ABatchWithABadFileIsRefusedAndTheNextIsDecoded) {
  check_decoding(pool(), 2);
  gpu::Staging staging(pool());
  auto* garbage = reinterpret_cast<std::uint8_t*>(staging.pinned(100));
  std::fill_n(garbage, 100, 7);
  const gpu::JpegRegion bad{{garbage, 100}, {0, 0, 64, 64}, staging.on_device(64 * 256), 256};
  EXPECT_FALSE(device().images().decode({&bad, 1}));
  for (const int count : {2, 3}) check_decoding(pool(), count);
}

}  // namespace
}  // namespace feedline::test
