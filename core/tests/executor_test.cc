#include <atomic>
#include <set>
#include <stdexcept>
#include <thread>

#include "base/fail.h"
#include "engine/graph/operator.h"
#include "sources_for_tests.h"

namespace feedline::test {
namespace {

std::int64_t id_in(const Sample& sample) { return ids_of(sample.input(0))[0]; }
void set_id(Sample& sample, std::int64_t id) {
  sample.allocate(0, DType::kInt64, {}).values<std::int64_t>()[0] = id;
}

/// Adds `amount`, and fails on ids from `fail_from`. Only the end of a fused chain renders.
class Add : public Operator {
 public:
  static inline std::atomic<int> renders{0};

  explicit Add(const Arguments& arguments)
      : amount_(arguments.parameter("amount")),
        fail_from_(arguments.get<std::int64_t>("fail_from")) {}

  Fusion fuses() const override { return {.takes = true, .gives = true}; }

  void run(Sample& sample) const override {
    auto sum = std::make_unique<Sum>();
    const auto earlier = sample.take_deferred();
    sum->value = earlier ? static_cast<const Sum&>(*earlier).value : id_in(sample);
    if (sum->value >= fail_from_) fail("id {} is bad", sum->value);
    sum->value += static_cast<std::int64_t>(amount_.scalar(sample));
    if (sample.may_defer()) return sample.defer(std::move(sum));
    ++renders;
    set_id(sample, sum->value);
  }

 private:
  struct Sum : Deferred {
    std::int64_t value = 0;
  };
  Parameter amount_;
  std::int64_t fail_from_;
};

class Reverse : public BatchOperator {
 public:
  explicit Reverse(const Arguments& /*arguments*/) {}
  void run_batch(std::span<Sample* const> samples) const override {
    for (std::size_t i = 0; i < samples.size(); ++i) {
      set_id(*samples[i], id_in(*samples[samples.size() - 1 - i]));
    }
  }
};

class Draw : public Operator {
 public:
  explicit Draw(const Arguments& /*arguments*/) {}
  void run(Sample& sample) const override {
    set_id(sample, static_cast<std::int64_t>(sample.random().bits()));
  }
};

/// Holds sample 5 until it is released.
class Stick : public Operator {
 public:
  explicit Stick(const Arguments& /*arguments*/) {}
  void run(Sample& sample) const override {
    if (id_in(sample) == 5) released.wait(false);
    set_id(sample, id_in(sample));
  }

  static inline std::atomic<bool> released{false};
};

const Registration kStick({.name = "test.stick", .create = make<Stick>});
const Registration kAdd({.name = "test.add",
                         .arguments = {{.name = "amount", .default_value = 1, .per_sample = true},
                                       {.name = "fail_from", .default_value = 1000000}},
                         .create = make<Add>});
const Registration kReverse({.name = "test.reverse", .create = make<Reverse>});
const Registration kDraw({.name = "test.draw", .random = true, .create = make<Draw>});

Node add(const Node& input, ArgumentMap arguments = {}) {
  return call("test.add", {input}, std::move(arguments))[0];
}

TEST(Graph, NamesWhatIsWrong) {
  const Node ids = external_source(counting(4))[0];
  EXPECT_THAT([&] { call("test.ad", {ids}); }, fails_with("`test.ad`; did you mean `test.add`?"));
  EXPECT_THAT([&] { add(ids, {{"amuont", 1}}); }, fails_with("`amuont`; did you mean `amount`?"));
  EXPECT_THAT([&] { add(ids, {{"amount", 1.5}}); }, fails_with("`amount` must be of type int"));
  EXPECT_THAT([&] { add(ids, {{"fail_from", ids}}); }, fails_with("cannot vary by sample"));
  EXPECT_THAT([&] { call("test.add"); }, fails_with("test.add: it takes 1 input(s), but got 0"));
  const ArgumentMap named = {{"name", "x"}};
  EXPECT_THAT([&] { Pipeline({add(add(ids, named), named)}, {}); }, fails_with("named \"x\""));
}

TEST(Executor, FusesOnlyEdgesWithOneConsumer) {
  const auto renders_per_sample = [](bool fuse, bool share_middle) {
    const Node ids = external_source(counting(4))[0];
    const Node middle = add(ids);
    std::vector<Node> outputs = {add(add(middle), {{"amount", ids}})};
    if (share_middle) outputs.push_back(middle);
    Pipeline pipeline(outputs, {.batch_size = 2, .num_threads = 2, .fuse = fuse});
    Add::renders = 0;
    EXPECT_EQ(drain(pipeline), (Ids{2, 4, 6, 8}));
    return Add::renders / 4;
  };
  EXPECT_EQ(renders_per_sample(true, false), 1);
  EXPECT_EQ(renders_per_sample(true, true), 2);
  EXPECT_EQ(renders_per_sample(false, false), 3);
}

TEST(Executor, RunsSampleOperatorsBeforeAndAfterABatchOperator) {
  const Node ids = external_source(counting(3000))[0];
  const Node reversed = call("test.reverse", {add(ids)})[0];
  Pipeline pipeline({add(ids, {{"amount", reversed}})}, {.batch_size = 3, .num_threads = 4});
  Ids expected;
  for (std::int64_t id = 0; id < 3000; ++id) expected.push_back(id / 3 * 6 + 3);
  EXPECT_EQ(drain(pipeline), expected);
}

TEST(Executor, DrawsDependOnSeedOperatorAndPlaceAlone) {
  const auto draws = [](PipelineOptions options, std::size_t output, Value seed = {}) {
    const Node ids = external_source(counting(12))[0];
    options.batch_size = 4;
    Pipeline pipeline({call("test.draw", {ids}, {{"seed", seed}})[0],
                       call("test.draw", {ids}, {{"seed", std::move(seed)}})[0]},
                      std::move(options));
    Ids all = drain(pipeline, output);
    pipeline.reset();
    for (const std::int64_t id : drain(pipeline, output)) all.push_back(id);
    return all;
  };
  const Ids reference = draws({.seed = 1}, 0);
  EXPECT_EQ(std::set(reference.begin(), reference.end()).size(), 24);
  EXPECT_EQ(draws({.num_threads = 4, .seed = 1, .prefetch_queue_depth = 5}, 0), reference);
  EXPECT_NE(draws({.seed = 2}, 0), reference);
  EXPECT_NE(draws({.seed = 1}, 1), reference);
  EXPECT_NE(draws({}, 0), draws({}, 0));
  EXPECT_EQ(draws({.seed = 1}, 0, std::int64_t{7}), draws({.seed = 2}, 1, std::int64_t{7}));
}

TEST(Executor, AnOperatorsErrorFollowsTheGoodBatchesAndNamesTheFirstBadSample) {
  Pipeline pipeline({add(external_source(counting(99))[0], {{"fail_from", 9}})},
                    {.batch_size = 4, .num_threads = 3, .prefetch_queue_depth = 4});
  EXPECT_TRUE(pipeline.run());
  EXPECT_TRUE(pipeline.run());
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT([&] { pipeline.run(); },
                fails_with("test.add, on sample 9 (row 1 of batch 2) of epoch 0: id 9 is bad"));
  }
}

TEST(Executor, ARetryAfterASourcesErrorLosesAndRepeatsNothing) {
  for (const int depth : {1, 3}) {
    std::int64_t next = 0;
    bool failed = false;
    const auto stream = [&](SampleWriter& out) {
      if (next == 5 && !std::exchange(failed, true)) throw std::domain_error("once");
      if (next < 8) write_id(out, next);
      return next++ < 8;
    };
    const Iterable flaky{.start = [&] { return stream; }, .batched = false};
    Pipeline pipeline({external_source(counting(8))[0], external_source({.callback = flaky})[0]},
                      {.batch_size = 2, .prefetch_queue_depth = depth});
    pipeline.run();
    pipeline.run();
    EXPECT_THAT([&] { pipeline.run(); }, fails_with<std::domain_error>("once"));
    EXPECT_EQ(drain(pipeline, 1), (Ids{4, 5, 6, 7}));
  }
}

TEST(Executor, ResetDoesNotDependOnHowFarPrefetchingHasGot) {
  for (const bool parallel : {false, true}) {
    for (const int depth : {1, 2, 6}) {
      Pipeline pipeline(external_source(counting(3), {.parallel = parallel}),
                        {.prefetch_queue_depth = depth});
      Ids ids;
      for (int i = 0; i < 7; ++i) {
        pipeline.reset();
        pipeline.reset();
        ids.push_back(ids_of(pipeline.run().value()[0][0])[0]);
      }
      EXPECT_EQ(ids, (Ids{0, 1, 2, 1000, 1001, 1002, 2000}));
    }
  }
}

TEST(Executor, SourcesStayInStepAndAOnePassSourceLosesNothingAtAnothersEnd) {
  using enum Iterable::Cycle;
  for (const bool parallel : {false, true}) {
    const auto source = [&](std::int64_t size, Iterable::Cycle cycle) {
      return external_source(listing(size, cycle), {.parallel = parallel})[0];
    };
    Pipeline pipeline({source(9, kNo), source(3, kRaise), source(2, kRaise)},
                      {.prefetch_queue_depth = 4, .num_workers = 2});
    EXPECT_EQ(drain(pipeline, 0), (Ids{0, 1}));
    pipeline.reset();
    EXPECT_EQ(drain(pipeline, 1), (Ids{0, 1}));
    pipeline.reset();
    EXPECT_EQ(drain(pipeline, 0), (Ids{4, 5}));
  }
}

TEST(Executor, AShortLastBatchIsDeliveredUnlessItIsToBeDropped) {
  for (const bool parallel : {false, true}) {
    Pipeline dropping(external_source(counting(5), {.parallel = parallel, .drop_last = true}),
                      {.batch_size = 3});
    EXPECT_EQ(drain(dropping), (Ids{0, 1, 2}));
    Pipeline keeping(external_source(counting(5), {.parallel = parallel}), {.batch_size = 3});
    EXPECT_EQ(drain(keeping), (Ids{0, 1, 2, 3, 4}));
    keeping.reset();
    EXPECT_EQ(drain(keeping), (Ids{1000, 1001, 1002, 1003, 1004}));
  }
}

TEST(Executor, SourcesMustAgreeOnTheBatchSize) {
  Pipeline pipeline({external_source(counting(9), {.name = "a"})[0],
                     external_source(listing(9, Iterable::Cycle::kNo), {.name = "b"})[0]},
                    {.batch_size = 2});
  EXPECT_THAT([&] { pipeline.run(); },
              fails_with(R"(external_source "a" 2, external_source "b" 1)"));
}

TEST(Executor, ABlockingSourceWaitsForAnotherThreadToFeedIt) {
  Pipeline pipeline(external_source({}, {.name = "x", .blocking = true}), {});
  const std::jthread feeder([&] {
    for (std::int64_t id = 0; id < 50; ++id) pipeline.feed_input("x", {TensorView::of(&id, {})});
  });
  for (std::int64_t id = 0; id < 50; ++id) EXPECT_EQ(ids_of(pipeline.run().value()[0][0]), Ids{id});
}

TEST(Executor, ThreadsThatShareAPipelineTakeTurns) {
  Pipeline pipeline({add(external_source(counting(900))[0])}, {.batch_size = 3, .num_threads = 2});
  Ids theirs;
  std::thread other([&] { theirs = drain(pipeline); });
  Ids all = drain(pipeline);
  other.join();
  all.insert(all.end(), theirs.begin(), theirs.end());
  EXPECT_EQ(all.size(), 900);
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), 900);
}

TEST(Executor, ATimeoutNamesTheStuckOperatorAndSampleAndLosesNothing) {
  Pipeline pipeline({through("test.stick", external_source(counting(8))[0])},
                    {.batch_size = 4, .num_threads = 2, .timeout = 0.02});
  Ids ids;
  while (ids.size() < 8) {
    try {
      for (const std::int64_t id : ids_of(pipeline.run().value()[0].as_tensor())) ids.push_back(id);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kTimeout);
      if (std::string(error.what()).find("test.stick is busy with sample 5 ") == std::string::npos)
        continue;
      Stick::released = true;
      Stick::released.notify_all();
    }
  }
  EXPECT_EQ(ids, (Ids{0, 1, 2, 3, 4, 5, 6, 7}));
}

}  // namespace
}  // namespace feedline::test
