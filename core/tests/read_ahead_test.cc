#include "storage/read_ahead.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <future>
#include <numeric>
#include <thread>

#include "base/fail.h"
#include "base/random.h"
#include "feedline/pipeline.h"

namespace feedline::test {
namespace {

using std::chrono_literals::operator""ms;

/// "numbers://7" starts with the int32 7. `before` runs ahead of each read, to delay or break it.
class NumberStorage final : public Storage {
 public:
  static constexpr std::size_t kBytes = 1000;

  static std::shared_ptr<NumberStorage> mounted(std::function<void(int)> before) {
    auto storage = std::make_shared<NumberStorage>();
    storage->before_ = std::move(before);
    mount("numbers", storage);
    return storage;
  }

  ObjectInfo inspect(const std::string& /*object*/) override { return {kBytes}; }
  void read(const Part& part, const Allocate& allocate) override {
    const int number = std::stoi(part.object.substr(part.object.rfind('/') + 1));
    ++reads;
    before_(number);
    std::memcpy(allocate(kBytes), &number, sizeof number);
  }

  std::atomic<int> reads{0};

 private:
  std::function<void(int)> before_;
};

Pipeline numbers_pipeline(int count, PipelineOptions options) {
  std::vector<std::string> files;
  files.reserve(count);
  for (int i = 0; i < count; ++i) files.push_back(fmt::format("numbers://{}", i));
  options.seed = 1;
  return {call("readers.file", {}, {{"files", files}, {"shuffle_after_epoch", true}}), options};
}

/// Of some batches. Each sample's bytes must be those of its label.
std::vector<int> numbers_from(Pipeline& pipeline, int batches) {
  std::vector<int> numbers;
  while (batches-- > 0) {
    const auto outputs = pipeline.run().value();
    for (std::size_t row = 0; row < outputs[0].size(); ++row) {
      std::memcpy(&numbers.emplace_back(), outputs[0][row].data(), sizeof(int));
      EXPECT_EQ(numbers.back(), outputs[1][row].values<std::int32_t>()[0]);
    }
  }
  return numbers;
}

TEST(ReadAhead, SlowStorageGetsMoreRequestsThanThereAreThreads) {
  const auto waiting = std::make_shared<std::atomic<int>>(),
             most = std::make_shared<std::atomic<int>>();
  NumberStorage::mounted([=](int) {
    *most = std::max(most->load(), ++*waiting);
    std::this_thread::sleep_for(20ms);
    --*waiting;
  });
  Pipeline pipeline = numbers_pipeline(300, {.batch_size = 2, .num_threads = 1});
  numbers_from(pipeline, 150);
  EXPECT_GT(*most, 16);
}

TEST(ReadAhead, DelaysChangeNothingAndAFailureComesInOrderUnskipped) {
  const PipelineOptions options{.batch_size = 4, .num_threads = 2, .on_error = OnError::kSkip};
  NumberStorage::mounted([](int) {});
  Pipeline prompt = numbers_pipeline(40, options);
  const std::vector<int> expected = numbers_from(prompt, 20);
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const auto stall = [seed](int number) {
      const std::uint64_t time = hash_of({seed, static_cast<std::uint64_t>(number)}) % 2000;
      std::this_thread::sleep_for(std::chrono::microseconds(time));
    };
    NumberStorage::mounted(stall);
    Pipeline slow = numbers_pipeline(40, options);
    EXPECT_EQ(numbers_from(slow, 20), expected);

    NumberStorage::mounted([stall, lost = expected[seed * 4 + 1]](int number) {
      stall(number);
      if (number == lost) fail("the server has gone");
    });
    Pipeline failing = numbers_pipeline(40, options);
    EXPECT_EQ(numbers_from(failing, static_cast<int>(seed)),
              std::vector(expected.begin(), expected.begin() + seed * 4));
    EXPECT_THAT([&] { failing.run(); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("the server has gone")));
  }
}

TEST(ReadAhead, ABatchFailsWithoutWaitingForItsOtherReads) {
  const auto storage = NumberStorage::mounted([](int) {
    std::this_thread::sleep_for(30ms);
    fail("the server has gone");
  });
  Pipeline pipeline = numbers_pipeline(500, {.batch_size = 500, .prefetch_queue_depth = 1});
  EXPECT_THROW(pipeline.run(), Error);
  EXPECT_LT(storage->reads, 400);
}

TEST(ReadAhead, StopsAtItsBudgetAndGoesOnAsPartsAreTaken) {
  const auto storage = NumberStorage::mounted([](int) {});
  ReadAhead reading({}, {UINT64_MAX}, 10 * NumberStorage::kBytes);
  const auto tickets = reading.ask(std::vector<Part>(50, {"numbers://1"}));
  const std::atomic<bool> cancelled{false};
  for (std::size_t taken = 0; taken < 20; taken += 10) {
    while (storage->reads < static_cast<int>(taken) + 9) std::this_thread::sleep_for(1ms);
    std::this_thread::sleep_for(20ms);
    EXPECT_LE(storage->reads, taken + 12);
    for (std::size_t i = taken; i < taken + 10; ++i) reading.take(tickets[i], cancelled);
  }
}

}  // namespace
}  // namespace feedline::test
