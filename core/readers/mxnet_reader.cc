#include <algorithm>
#include <cstring>

#include "base/fail.h"
#include "readers/shard_reader.h"
#include "readers/shared/index_cache.h"
#include "readers/shared/records.h"
#include "storage/url.h"

namespace feedline {
namespace {

ShardSet list_recordio_shards(const Arguments& arguments) {
  const auto paths = paths_in(arguments, "path");
  const auto index_path = paths_in(arguments, "index_path", 1);
  if (index_path.empty()) {
    return {paths, 1, [](Shard& shard, std::size_t /*at*/) {
              return cached_index(shard, "recordio", [&] { return index_recordio(shard); });
            }};
  }
  // The one index counts bytes through all the files.
  const auto offsets = parse_recordio_index({read_part({index_path[0]}).text(), index_path[0]});
  std::vector<std::uint64_t> starts = {0};
  for (const auto& path : paths) starts.push_back(starts.back() + Shard(path).info().size);
  return {
      paths, 1, [&](Shard& /*shard*/, std::size_t at) {
        auto offset = std::ranges::lower_bound(offsets, starts[at]);
        if (offset == offsets.end() || *offset != starts[at] || offsets.back() >= starts.back()) {
          fail("it is cut off, or {} is not its index; leave `index_path` out",
               shown(index_path[0]));
        }
        ShardIndex index;
        for (; offset != offsets.end() && *offset < starts[at + 1]; ++offset) {
          const std::uint64_t next = offset + 1 == offsets.end() ? UINT64_MAX : offset[1];
          index.add_span(*offset - starts[at], std::min(next, starts[at + 1]) - *offset);
        }
        return index;
      }};
}

class MxNetReader final : public ShardReader {
 public:
  explicit MxNetReader(const Arguments& arguments) : ShardReader(list_recordio_shards(arguments)) {}

 private:
  void give(const std::vector<Tensor>& spans, Sample& sample) const override {
    std::string joined;
    const auto [labels, data] = split_image_record(open_recordio(text_of(spans[0]), joined));
    const Shape count{static_cast<std::int64_t>(labels.size() / sizeof(float))};
    std::memcpy(sample.allocate(1, DType::kFloat32, count).data(), labels.data(), labels.size());
    if (joined.empty()) return give_bytes(spans[0], data, sample, 0);
    sample.forward(0, Tensor::copy_of({data.data(), DType::kUInt8, {std::ssize(data)}}));
  }
};

const Registration kMxNetReader(reader_schema({
    .name = "readers.mxnet",
    .doc =
        "Reads RecordIO files as `im2rec` writes them, and gives each record's bytes (uint8) and "
        "its labels (float32, one or more).",
    .aliases = {"mxnet_reader"},
    .arguments = {{.name = "path",
                   .type = ArgumentType::kStrings,
                   .doc = "The `.rec` files. `train-{0..7}.rec` stands for 8.",
                   .required = true,
                   .locates = true},
                  {.name = "index_path",
                   .type = ArgumentType::kStrings,
                   .doc = "One `.idx` file for them all. By default an index is made and cached.",
                   .locates = true}},
    .count_outputs = [](const Arguments&) { return std::size_t{2}; },
    .create = make<MxNetReader>,
}));

}  // namespace
}  // namespace feedline
