// Streams, events and pools, against a GPU that does nothing until it is waited for.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "feedline/adapters.h"
#include "feedline/gpu.h"
#include "gpu_for_tests.h"

namespace feedline::test {
namespace {

constexpr Stream kTraining = 7, kLogging = 8;

class GpuOrdering : public testing::Test {
 protected:
  /// How much a count of the stand-in's grows during `work`.
  static std::int64_t growth(const char* what, const std::function<void()>& work) {
    const std::int64_t before = stand_in_count(what);
    work();
    return stand_in_count(what) - before;
  }

 private:
  StandIn stand_in_;
};

Node ids_on_gpu() { return external_source(counting(1000))[0].gpu(); }

Node training_images(std::vector<File> files, const char* device) {
  const Node images = through("decoders.image", files_from(std::move(files)), {{"device", device}});
  return through("crop_mirror_normalize", through("resize", images.gpu(), {{"size", 224.0}}),
                 {{"std", 64.0}});
}

/// What two streams find in each of 50 batches, if they read only after the last has been dropped.
std::pair<Ids, Ids> read_late(Steps& loader, bool announced) {
  Ids trained(50), logged(50);
  for (std::size_t i = 0; i < trained.size(); ++i) {
    const Tensor batch = loader.next().value()[0].outputs[0];
    if (announced) use_on_stream(batch, kTraining);
    stand_in_copy(&trained[i], batch.data(), batch.bytes(), kTraining);
    if (announced) copy_to_external(batch, &logged[i], kLogging, false);
  }
  stand_in_synchronize(kTraining);
  stand_in_synchronize(kLogging);
  return {trained, logged};
}

std::shared_ptr<Iterator> id_loader() {
  return std::make_shared<Iterator>(
      std::vector{std::make_shared<Pipeline>(std::vector{ids_on_gpu()}, PipelineOptions{})},
      IteratorOptions{});
}

Ids first_ids(std::size_t count) {
  Ids ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

TEST_F(GpuOrdering, ABufferWaitsForEveryStreamThatUsesIt) {
  EXPECT_EQ(read_late(*id_loader(), true), std::pair(first_ids(50), first_ids(50)));
}

TEST_F(GpuOrdering, ADoubleBufferWaitsForEveryStreamThatUsesIt) {
  EXPECT_EQ(read_late(*double_buffered(id_loader()), true),
            std::pair(first_ids(50), first_ids(50)));
}

TEST_F(GpuOrdering, TheStandInShowsAMissingWait) {
  EXPECT_NE(read_late(*id_loader(), false).first, first_ids(50));
}

TEST_F(GpuOrdering, AStreamMayStillReadWhenThePipelineIsGone) {
  std::int64_t id = -1;
  const std::int64_t leaked = growth("live_bytes", [&] {
    Pipeline pipeline({ids_on_gpu()}, {});
    pipeline.run();
    copy_to_external(pipeline.run().value()[0][0], &id, kTraining, false);
  });
  stand_in_synchronize(kTraining);
  EXPECT_EQ(id, 1);
  EXPECT_EQ(leaked, 0);
}

TEST_F(GpuOrdering, TheSteadyStateAllocatesNothingHoweverFarTheConsumerLags) {
  const Node images =
      through("decoders.image", files_from(small_photographs()), {{"device", "mixed"}});
  // With one thread and one batch in flight, the most that is ever in use does not depend on
  // timing.
  Pipeline pipeline({through("random_resized_crop", images, {{"size", 16.0}})},
                    {.batch_size = 3, .seed = 1, .prefetch_queue_depth = 1});
  std::vector<std::byte> sink(std::size_t{3} * 16 * 16 * 3);
  const auto train = [&] {
    for (int step = 0; step < 30; ++step) {
      copy_to_external(pipeline.run().value()[0].as_tensor(), sink.data(), kTraining, false);
    }
  };
  train();
  for (const char* what : {"allocations", "frees", "events"})
    EXPECT_EQ(growth(what, train), 0) << what;
  stand_in_synchronize(kTraining);
}

TEST_F(GpuOrdering, ABatchIsOneLaunchAndOneUploadOfBytes) {
  const std::vector<File> files = small_photographs();
  for (const char* device : {"cpu", "mixed"}) {
    const auto batch = [&] {
      Pipeline({training_images(files, device)}, {.batch_size = 10, .prefetch_queue_depth = 1})
          .run();
    };
    const bool mixed = std::string(device) == "mixed";
    EXPECT_EQ(growth("launches", batch), 1);
    EXPECT_EQ(growth("copies", batch), 1);
    EXPECT_EQ(growth("decoded_images", batch), mixed ? 10 : 0);
    EXPECT_GE(growth("ranges", batch), 4);
    // The floats would be 6 MB. The photographs are 480 KB of pixels, and the taps are 60 KB.
    EXPECT_LT(growth("uploaded_bytes", batch), mixed ? 100'000 : 600'000);
  }
}

TEST_F(GpuOrdering, WhatTheDeviceDoesNotDecodeTheCpuDoes) {
  const auto pixels = [] {
    Pipeline pipeline({training_images(small_photographs(), "mixed")}, {.batch_size = 3});
    const Tensor batch = to_host(pipeline.run().value()[0].as_tensor());
    return std::vector(batch.values<float>().begin(), batch.values<float>().end());
  };
  const std::vector<float> wanted = pixels();
  stand_in_set("decoder_fails", 1);
  EXPECT_EQ(growth("decoded_images", [&] { EXPECT_TRUE(pixels() == wanted); }), 0);
  stand_in_set("decoder_fails", 0);
  stand_in_set("has_decoder", 0);
  EXPECT_EQ(growth("decoded_images", [&] { EXPECT_TRUE(pixels() == wanted); }), 0);
}

TEST_F(GpuOrdering, DamageInsideAScanNamesItsSampleOrIsSkipped) {
  std::vector<File> files = small_photographs();
  files[4].erase(files[4].end() - 3000, files[4].end() - 2);
  const Node images = training_images(files, "mixed");
  Pipeline strict({images}, {.batch_size = 3});
  strict.run();
  EXPECT_THAT([&] { strict.run(); }, fails_with("on sample 4 "));

  Pipeline lenient({images}, {.batch_size = 6,
                              .on_error = OnError::kSkip,
                              .hooks = {.warn = [](const std::string& /*text*/) {}}});
  const Batch batch = to_host(lenient.run().value()[0]);
  EXPECT_TRUE(std::ranges::equal(batch[4].values<float>(), batch[3].values<float>()));
  ASSERT_EQ(lenient.skipped().size(), 1);
  EXPECT_THAT(lenient.skipped()[0].reason, testing::HasSubstr("premature end"));
}

TEST_F(GpuOrdering, AbandonedBatchesDoNotOverwriteLaterOnes) {
  Pipeline pipeline({ids_on_gpu()}, {.batch_size = 2, .num_threads = 2, .prefetch_queue_depth = 4});
  for (std::int64_t epoch = 0; epoch < 30; ++epoch) {
    pipeline.set_epoch(epoch);
    EXPECT_EQ(ids_of(to_host(pipeline.run().value()[0].as_tensor())),
              (Ids{1000 * epoch, 1000 * epoch + 1}));
  }
}

TEST_F(GpuOrdering, RunningOutOfMemorySaysSoAndLosesNothing) {
  Pipeline pipeline({ids_on_gpu()}, {.prefetch_queue_depth = 1});
  stand_in_set("capacity", stand_in_count("live_bytes"));
  EXPECT_THAT([&] { pipeline.run(); }, fails_with("out of memory: cannot allocate"));
  stand_in_set("capacity", INT64_MAX);
  EXPECT_EQ(ids_of(to_host(pipeline.run().value()[0].as_tensor())), Ids{0});
}

TEST_F(GpuOrdering, EachPipelineHasItsOwnDevice) {
  Pipeline first({ids_on_gpu()}, {.device_id = 0}), second({ids_on_gpu()}, {.device_id = 1});
  EXPECT_EQ(device_of(second.run().value()[0][0]), 1);
  EXPECT_EQ(device_of(first.run().value()[0][0]), 0);
  EXPECT_THAT([] { Pipeline({ids_on_gpu()}, {.device_id = -1}); }, fails_with("`device_id`"));
}

TEST_F(GpuOrdering, AForkedChildLeavesInheritedTensorsAlone) {
  std::optional<Tensor> batch = Pipeline({ids_on_gpu()}, {}).run().value()[0][0];
  const pid_t child = fork();
  if (child == 0) {
    EXPECT_THAT([&] { to_host(*batch); }, fails_with("forked process"));
    EXPECT_EQ(growth("frees", [&] { batch.reset(); }), 0);
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(growth("frees", [&] { batch.reset(); }), 1);
}

}  // namespace
}  // namespace feedline::test
