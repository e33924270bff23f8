#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "readers/shard_reader.h"
#include "readers/shared/index_cache.h"
#include "readers/shared/records.h"
#include "readers/shared/tf_example.h"

namespace feedline {
namespace {

struct WantedFeature {
  std::string name;
  /// uint8 for a string.
  DType dtype = DType::kUInt8;
  /// Of a fixed feature, or of each entry of one whose length varies.
  std::vector<std::int64_t> shape;
  bool varies = false;
};

std::vector<WantedFeature> wanted_features(const Arguments& arguments) try {
  std::vector<WantedFeature> features;
  for (const auto& each : nlohmann::json::parse(arguments.get<std::string>("features"))) {
    const std::map<std::string, DType> types = {
        {"string", DType::kUInt8}, {"int64", DType::kInt64}, {"float32", DType::kFloat32}};
    const auto& feature = features.emplace_back(WantedFeature{
        each.at("name"), types.at(each.at("type")), each.at("shape"), each.at("varies")});
    if (std::ranges::any_of(feature.shape, [](std::int64_t extent) { return extent < 1; })) {
      fail("the extents of {} must be at least 1", feature.name);
    }
  }
  if (features.empty()) fail("there is none");
  return features;
} catch (const std::exception& error) {
  fail<ErrorKind::kValue>("`features` is not as it should be: {}", error.what());
}

ShardSet list_tfrecord_shards(const Arguments& arguments) {
  const auto paths = paths_in(arguments, "path");
  const auto indices = paths_in(arguments, "index_path", paths.size());
  return {paths, 1, [&](Shard& shard, std::size_t at) {
            if (indices.empty()) {
              return cached_index(shard, "tfrecord", [&] { return index_tfrecord(shard); });
            }
            return parse_tfrecord_index({read_part({indices[at]}).text(), indices[at]},
                                        shard.info().size);
          }};
}

template <typename T>
void give_numbers(const WantedFeature& wanted, const std::vector<T>& numbers, std::size_t output,
                  Sample& sample) {
  std::vector<std::int64_t> extents = wanted.shape;
  const std::size_t each = Shape(extents).elements();
  if (wanted.varies ? numbers.size() % each != 0 : numbers.size() != each) {
    fail_sample("its feature {} has {} value(s), where {}{} are asked for", wanted.name,
                numbers.size(), wanted.varies ? "groups of " : "", each);
  }
  if (wanted.varies) extents.insert(extents.begin(), numbers.size() / each);
  std::ranges::copy(numbers,
                    sample.allocate(output, wanted.dtype, Shape(extents)).values<T>().data());
}

class TfRecordReader final : public ShardReader {
 public:
  explicit TfRecordReader(const Arguments& arguments)
      : ShardReader(list_tfrecord_shards(arguments)), wanted_(wanted_features(arguments)) {}

 private:
  void give(const std::vector<Tensor>& spans, Sample& sample) const override {
    auto features = parse_example(open_tfrecord(text_of(spans[0])));
    for (std::size_t output = 0; output < wanted_.size(); ++output) {
      const WantedFeature& wanted = wanted_[output];
      const auto& [strings, floats, integers] = features[wanted.name];
      const DType stored = !floats.empty()     ? DType::kFloat32
                           : !integers.empty() ? DType::kInt64
                                               : DType::kUInt8;
      if (stored == DType::kUInt8 && strings.empty()) {
        give_absent(wanted, output, sample);
      } else if (stored != wanted.dtype) {
        fail_sample("its feature {} holds {}, which is not the type asked for", wanted.name,
                    stored == DType::kUInt8 ? "strings" : name_of(stored));
      } else if (stored == DType::kFloat32) {
        give_numbers(wanted, floats, output, sample);
      } else if (stored == DType::kInt64) {
        give_numbers(wanted, integers, output, sample);
      } else if (strings.size() == 1) {
        give_bytes(spans[0], strings[0], sample, output);
      } else {
        fail_sample("its feature {} has {} strings, not one", wanted.name, strings.size());
      }
    }
  }

  static void give_absent(const WantedFeature& wanted, std::size_t output, Sample& sample) {
    if (!wanted.varies) {
      fail_sample("it has no feature {}; mend the name, or ask for a VarLenFeature", wanted.name);
    }
    std::vector<std::int64_t> extents = {0};
    if (wanted.dtype != DType::kUInt8) {
      extents.insert(extents.end(), wanted.shape.begin(), wanted.shape.end());
    }
    sample.allocate(output, wanted.dtype, Shape(extents));
  }

  std::vector<WantedFeature> wanted_;
};

const Registration kTfRecordReader(reader_schema({
    .name = "readers.tfrecord",
    .doc = "Reads TFRecord files of `tf.Example`, verifies their checksums, and gives the features "
           "asked for. In Python the result is a dict of them.",
    .aliases = {"tfrecord_reader"},
    .arguments =
        {{.name = "path",
          .type = ArgumentType::kStrings,
          .doc = "The files, which must not be compressed. `train-{000..127}` stands for 128.",
          .required = true,
          .locates = true},
         {.name = "features",
          .type = ArgumentType::kString,
          .doc =
              "In Python, a dict from names to `tfrecord.FixedLenFeature` or `VarLenFeature`. In "
              "C++, a JSON list of objects with `name`, `type`, `shape` and `varies`.",
          .required = true},
         {.name = "index_path",
          .type = ArgumentType::kStrings,
          .doc = "A file of DALI's `tfrecord2idx` for each. By default they are made and cached.",
          .locates = true}},
    .count_outputs = [](const Arguments& arguments) { return wanted_features(arguments).size(); },
    .create = make<TfRecordReader>,
}));

}  // namespace
}  // namespace feedline
