#include <algorithm>
#include <memory>
#include <utility>

#include "base/context.h"
#include "base/fail.h"
#include "engine/graph/call.h"
#include "engine/graph/reader.h"

namespace feedline {
namespace {

/// What a source's own order may say is how it is weighted and whether it is shuffled. The rest
/// belongs to the whole job.
Order order_within(const OperatorCall& source, const Order& whole) {
  refuse_shard_arguments(source);
  if (!source.order) return {.seed = whole.seed, .shuffle = whole.shuffle, .blocks = whole.blocks};
  for (const auto member : {&Order::seed, &Order::epoch_size, &Order::rank, &Order::world_size}) {
    const auto& own = (*source.order).*member;
    if (!own || own == whole.*member) continue;
    fail<ErrorKind::kValue>(
        "its order's `seed`, `epoch_size`, `rank` and `world_size` are the mixture's; leave them "
        "out");
  }
  if (source.order->blocks && source.order->blocks != whole.blocks) {
    fail<ErrorKind::kValue>("its order's `block` is the mixture's; leave it out");
  }
  return {.seed = whole.seed,
          .shuffle = whole.shuffle && source.order->shuffle,
          .weights = source.order->weights,
          .blocks = whole.blocks};
}

class MixReader : public Reader {
 public:
  explicit MixReader(const Arguments& arguments) : outputs_(arguments.readers()[0]->num_outputs) {
    std::vector<double> sizes;
    for (const OperatorCall* call : arguments.readers()) {
      Source& source = sources_.emplace_back(Source{.call = call, .first = size_});
      naming(source, [&] { source.reader = open_reader(*call); });
      size_ += source.reader->size();
      sizes.push_back(static_cast<double>(source.reader->size()));
    }
    weights_ =
        Weights(arguments.has("weights") ? arguments.get<std::vector<double>>("weights") : sizes);
    if (weights_.values().size() != sources_.size()) {
      fail<ErrorKind::kValue>("there are {} `weights` for {} readers; give one for each reader",
                              weights_.values().size(), sources_.size());
    }
  }

  std::int64_t size() const override { return size_; }

  std::vector<Part> locate(std::int64_t index) const override {
    const Source& source = source_of(index);
    return source.reader->locate(index - source.first);
  }

  void unpack(std::int64_t index, Parts& parts, Sample& sample) const override {
    const Source& source = source_of(index);
    source.reader->unpack(index - source.first, parts, sample);
    sample.allocate(outputs_, DType::kInt32, {1}).values<std::int32_t>()[0] =
        static_cast<std::int32_t>(&source - sources_.data());
  }

  std::string describe(std::int64_t index) const override {
    const Source& source = source_of(index);
    return source.reader->describe(index - source.first);
  }

  std::uint64_t fingerprint() const override {
    std::uint64_t hash = 0;
    for (const Source& source : sources_) hash = hash_of({hash, source.reader->fingerprint()});
    return hash;
  }

  std::unique_ptr<Sequence> sequence(const Order& order) const override {
    if (order.weights != Weights()) {
      fail<ErrorKind::kValue>(
          "a mixture's order takes no `weights`. Give the readers' shares to `readers.mix`, and "
          "the weights of one reader's samples to an order of that reader's own");
    }
    std::vector<std::unique_ptr<Sequence>> sequences;
    for (const Source& source : sources_) {
      naming(source, [&] {
        sequences.push_back(source.reader->sequence(order_within(*source.call, order)));
      });
    }
    return mixed_sequence(std::move(sequences), weights_, order.epoch_size.value_or(size_));
  }

 private:
  struct Source {
    const OperatorCall* call;
    /// The mixture's index of its first sample.
    std::int64_t first;
    std::unique_ptr<Reader> reader;
  };

  const Source& source_of(std::int64_t index) const {
    return *std::prev(std::ranges::upper_bound(sources_, index, {}, &Source::first));
  }

  void naming(const Source& source, const auto& work) const try {
    work();
  } catch (const Error& error) {
    throw with_context(
        error, fmt::format("source {}, {}", &source - sources_.data(), source.call->label()));
  }

  std::size_t outputs_;
  std::vector<Source> sources_;
  std::int64_t size_ = 0;
  Weights weights_;
};

std::size_t count_mixed_outputs(const Arguments& arguments) {
  const std::vector<const OperatorCall*> readers = arguments.readers();
  for (const OperatorCall* reader : readers) {
    if (reader->num_outputs == readers[0]->num_outputs) continue;
    fail<ErrorKind::kValue>("the readers must have like outputs, but {} has {} and {} has {}",
                            readers[0]->label(), readers[0]->num_outputs, reader->label(),
                            reader->num_outputs);
  }
  return readers[0]->num_outputs + 1;
}

const Registration kMixReader({
    .name = "readers.mix",
    .doc = "Interleaves readers that have like outputs. Takes a list of what each reader returned, "
           "and gives the same outputs and then the reader's index (int32, shape [1]). Every "
           "stretch of the order keeps to the weights. A reader carries on across epochs, and "
           "repeats no sample until it has given them all.",
    .max_inputs = SIZE_MAX,
    .takes_readers = true,
    .arguments = {{.name = "weights",
                   .type = ArgumentType::kFloats,
                   .doc = "Each reader's share of the samples. The default is their sizes.",
                   .locates = true},
                  {.name = "order",
                   .type = ArgumentType::kOrder,
                   .doc = "The job's order. Its shuffle acts within each reader, and an epoch is "
                          "by default as long as all the readers together.",
                   .required = true,
                   .locates = true}},
    .random = true,
    .count_outputs = count_mixed_outputs,
    .create = make<MixReader>,
});

}  // namespace
}  // namespace feedline
