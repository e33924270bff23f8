#include "engine/graph/reader.h"

#include "base/arithmetic.h"
#include "base/fail.h"
#include "engine/graph/call.h"
#include "engine/order/shards.h"

namespace feedline {

Schema reader_schema(Schema schema) {
  schema.min_inputs = schema.max_inputs = 0;
  schema.random = true;
  schema.arguments.insert(
      schema.arguments.end(),
      {{.name = "order",
        .type = ArgumentType::kOrder,
        .doc = "A `feedline.Order`, which shards, shuffles and weights the samples for the whole "
               "job. It takes the place of `seed`, and of the arguments from `shard_id` on.",
        .locates = true},
       {.name = "shard_id",
        .type = ArgumentType::kInt,
        .doc = "The shard to read first; usually the rank.",
        .default_value = 0,
        .locates = true},
       {.name = "num_shards",
        .type = ArgumentType::kInt,
        .doc = "Into how many nearly equal parts the data is split; usually the world size.",
        .default_value = 1},
       {.name = "stick_to_shard",
        .type = ArgumentType::kBool,
        .doc = "Read the same shard in every epoch, instead of moving on to the next.",
        .default_value = false},
       {.name = "pad_last_batch",
        .type = ArgumentType::kBool,
        .doc = "Repeat a shard's last sample until all shards have the same number of full "
               "batches, instead of running on into the next epoch.",
        .default_value = false},
       {.name = "random_shuffle",
        .type = ArgumentType::kBool,
        .doc = "Deal the samples to the shards at random once, and shuffle each shard fully in "
               "every epoch.",
        .default_value = false},
       {.name = "initial_fill",
        .type = ArgumentType::kInt,
        .doc = "With `random_shuffle`, readers that are given 1 stay in step with each other. "
               "Other values change nothing: the whole shard is shuffled.",
        .default_value = 1024,
        .locates = true},
       {.name = "shuffle_after_epoch",
        .type = ArgumentType::kBool,
        .doc = "Deal the samples to the shards anew for every epoch, the first included.",
        .default_value = false},
       {.name = "shuffle_after_epoch_seed",
        .type = ArgumentType::kInt,
        .doc = "Seeds the dealing of samples to shards, and must be the same on all ranks. The "
               "order within a shard follows `seed`, which may differ.",
        .default_value = 0}});
  schema.hints.insert(schema.hints.end(),
                      {"read_ahead", "lazy_init", "dont_use_mmap", "use_o_direct",
                       "skip_cached_images", "prefetch_queue_depth", "tensor_init_bytes"});
  return schema;
}

std::unique_ptr<Reader> open_reader(const OperatorCall& call) {
  return std::unique_ptr<Reader>(
      static_cast<Reader*>(call.schema->create(Arguments(call)).release()));
}

std::shared_ptr<const SampleOrder> shard_order_of(const Arguments& arguments, std::int64_t size,
                                                  std::int64_t batch_size) {
  const auto shards = arguments.get<std::int64_t>("num_shards");
  const auto shard = arguments.get<std::int64_t>("shard_id");
  const bool pad = arguments.get<bool>("pad_last_batch");
  const bool stick = arguments.get<bool>("stick_to_shard");
  const bool within = arguments.get<bool>("random_shuffle");
  const bool across = arguments.get<bool>("shuffle_after_epoch");
  if (shard < 0 || shard >= shards) {
    fail("`shard_id` must be from 0 to `num_shards` - 1, but they are {} and {}", shard, shards);
  }
  if (shards > size) fail("`num_shards` is {}, but there are only {} samples", shards, size);
  if (across && (within || stick)) {
    fail("`shuffle_after_epoch` cannot be combined with `{}`; give one of them",
         within ? "random_shuffle" : "stick_to_shard");
  }
  using enum SampleOrder::Shuffle;
  return std::make_shared<ShardOrder>(ShardOrder::Options{
      .meta = {.epoch_size = size,
               .epoch_size_padded = pad ? ceil_div(size, shards) * shards : size,
               .number_of_shards = shards,
               .shard_id = shard,
               .pad_last_batch = pad,
               .stick_to_shard = stick || across},
      .batch_size = batch_size,
      .shuffle = across   ? kAcrossShards
                 : within ? kWithinShards
                          : kNone,
      .shared_key =
          static_cast<std::uint64_t>(arguments.get<std::int64_t>("shuffle_after_epoch_seed"))});
}

}  // namespace feedline
