// What we ask of nvJPEG and when, against a fake of it on the stand-in GPU.
#ifdef FEEDLINE_NVJPEG

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <vector>

#include "gpu/cuda/jpeg_decoder.h"

namespace feedline::gpu::cuda {
namespace {

using image::Rect;
using testing::FieldsAre;
using testing::Optional;

struct Fake {
  bool has_hardware = true;
  int objection = 0;
  nvjpegStatus_t outcome = NVJPEG_STATUS_SUCCESS;
  int live_handles = 0;
  int batch_size = 0;
  std::map<nvjpegDecodeParams_t, int> widths;
  std::vector<int> decoded_widths;
  /// By state, the end of its last batch.
  std::map<nvjpegJpegState_t, std::unique_ptr<Event>> in_flight;
  std::unique_ptr<Device> device = feedline_gpu_backend()->open(0);
};
Fake* fake = nullptr;

constexpr auto kSucceed = [](auto...) { return NVJPEG_STATUS_SUCCESS; };
constexpr auto kCreate = []<typename Handle>(auto /*library*/, Handle* created) {
  ++fake->live_handles;
  *created = reinterpret_cast<Handle>(new char);
  return NVJPEG_STATUS_SUCCESS;
};
constexpr auto kDestroy = [](auto handle) {
  --fake->live_handles;
  delete reinterpret_cast<char*>(handle);
  return NVJPEG_STATUS_SUCCESS;
};

void expect_idle(nvjpegJpegState_t state) {
  const auto end = fake->in_flight.extract(state);
  EXPECT_TRUE(!end || end.mapped()->passed()) << "a state was touched with its batch in flight";
}

nvjpegStatus_t queue_batch(nvjpegJpegState_t state) {
  static char byte = 0, copy = 0;
  fake->device->copy(&copy, &byte, 1, fake->device->stream());
  (fake->in_flight[state] = fake->device->create_event())->record(fake->device->stream());
  return fake->outcome;
}

const Nvjpeg kApi{
    .create =
        [](nvjpegBackend_t backend, auto, auto, auto, auto handle) {
          const bool works = fake->has_hardware || backend != NVJPEG_BACKEND_HARDWARE;
          return works ? kCreate(nullptr, handle) : NVJPEG_STATUS_ARCH_MISMATCH;
        },
    .destroy = kDestroy,
    .set_device_padding = kSucceed,
    .set_pinned_padding = kSucceed,
    .create_parser = kCreate,
    .destroy_parser = kDestroy,
    .parse = kSucceed,
    .supports = [](auto, auto, auto, int* answer) { return kSucceed(*answer = fake->objection); },
    .create_params = kCreate,
    .destroy_params = kDestroy,
    .set_format = kSucceed,
    .set_orientation = kSucceed,
    .set_region = [](auto params, int, int, int width,
                     int) { return kSucceed(fake->widths[params] = width); },
    .create_state = kCreate,
    .destroy_state =
        [](nvjpegJpegState_t state) {
          expect_idle(state);
          return kDestroy(state);
        },
    .preallocate = kSucceed,
    .begin_batch =
        [](auto, auto state, int size, int, auto) {
          expect_idle(state);
          return kSucceed(fake->batch_size = size);
        },
    .decode_whole = [](auto, auto state, auto...) { return queue_batch(state); },
    .decode_regions =
        [](auto, auto state, auto, auto, auto, auto params, auto) {
          fake->decoded_widths.clear();
          for (int i = 0; i < fake->batch_size; ++i) {
            fake->decoded_widths.push_back(fake->widths.at(params[i]));
          }
          return queue_batch(state);
        }};

class FakeNvjpeg : public testing::Test {
 protected:
  FakeNvjpeg() { fake = &state_; }
  ~FakeNvjpeg() override { EXPECT_EQ(state_.live_handles, 0); }

  std::unique_ptr<JpegDecoder> open() { return JpegDecoder::create(kApi, *state_.device); }

 private:
  Fake state_;
};

TEST(Nvjpeg, TheLibraryThatTheBuildFoundHasAllThatWeCall) { EXPECT_NE(load_nvjpeg(), nullptr); }

TEST_F(FakeNvjpeg, HardwareDecodesWholeBlocksAroundTheRegionAndCoresDecodeAll) {
  const auto region_for = [&](const Rect& wanted) {
    return open()->region_for({}, {100, 70}, wanted);
  };
  EXPECT_THAT(region_for({33, 18, 14, 50}), Optional(FieldsAre(16, 16, 48, 54)));
  EXPECT_THAT(region_for({0, 0, 100, 1}), Optional(FieldsAre(0, 0, 100, 16)));
  fake->objection = 1;
  EXPECT_FALSE(region_for({0, 0, 1, 1}));
  fake->has_hardware = false;
  EXPECT_THAT(region_for({33, 18, 14, 50}), Optional(FieldsAre(0, 0, 100, 70)));
  EXPECT_TRUE(open()->decode(std::vector<JpegRegion>(2)));
  EXPECT_THAT(fake->decoded_widths, testing::IsEmpty());
}

TEST_F(FakeNvjpeg, TinyAndHugeImagesAreLeftToTheCpu) {
  EXPECT_TRUE(open()->region_for({}, {64, 64}, {0, 0, 1, 1}));
  EXPECT_FALSE(open()->region_for({}, {64, 63}, {0, 0, 1, 1}));
  EXPECT_TRUE(open()->region_for({}, {4096, 4096}, {0, 0, 1, 1}));
  EXPECT_FALSE(open()->region_for({}, {4096, 4097}, {0, 0, 1, 1}));
}

TEST_F(FakeNvjpeg, BatchesOverlapButNeverShareAStateAndSoonCreateNothing) {
  const auto decoder = open();
  int handles_when_warm = 0;
  for (const int count : {5, 5, 1, 4, 2, 5}) {
    std::vector<JpegRegion> regions;
    std::vector<int> widths;
    for (int i = 1; i <= count; ++i) {
      regions.push_back({.region = Rect{0, 0, widths.emplace_back(count * i), 1}});
    }
    if (count == 1) handles_when_warm = fake->live_handles;
    EXPECT_TRUE(decoder->decode(regions));
    EXPECT_EQ(fake->decoded_widths, widths);
  }
  EXPECT_EQ(fake->live_handles, handles_when_warm);
  EXPECT_EQ(std::ranges::count_if(fake->in_flight, [](auto& end) { return !end.second->passed(); }),
            2);
}

TEST_F(FakeNvjpeg, ARefusedBatchLeavesNothingInFlightAndNoMemoryIsAnError) {
  const auto decoder = open();
  const std::vector<JpegRegion> regions(3);
  fake->outcome = NVJPEG_STATUS_BAD_JPEG;
  EXPECT_FALSE(decoder->decode(regions));
  EXPECT_THAT(fake->in_flight, testing::IsEmpty());
  fake->outcome = NVJPEG_STATUS_ALLOCATOR_FAILURE;
  EXPECT_THAT([&] { decoder->decode(regions); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("out of memory")));
  fake->outcome = NVJPEG_STATUS_SUCCESS;
  EXPECT_TRUE(decoder->decode(regions));
}

}  // namespace
}  // namespace feedline::gpu::cuda

#endif
