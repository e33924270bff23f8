#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/fail.h"
#include "readers/shard_reader.h"
#include "readers/shared/index_cache.h"
#include "readers/shared/tar_index.h"

namespace feedline {
namespace {

std::size_t count_extensions(const Arguments& arguments) {
  const std::size_t count = arguments.get<std::vector<std::string>>("ext").size();
  if (count == 0) fail<ErrorKind::kValue>("`ext` is empty");
  return count;
}

TarSelection selection_of(const Arguments& arguments) {
  using enum TarSelection::Missing;
  const auto& missing = arguments.get<std::string>("missing_component_behavior");
  if (!missing.empty() && missing != "error" && missing != "skip" && missing != "empty") {
    fail<ErrorKind::kValue>(
        R"(`missing_component_behavior` must be "error", "skip" or "empty", not "{}")", missing);
  }
  return {arguments.get<std::vector<std::string>>("ext"),
          arguments.get<bool>("case_sensitive_extensions"),
          missing == "skip"    ? kSkip
          : missing == "empty" ? kEmpty
                               : kError};
}

ShardSet list_tar_shards(const Arguments& arguments) {
  const TarSelection selection = selection_of(arguments);
  const auto paths = paths_in(arguments, "paths");
  const auto indices = paths_in(arguments, "index_paths", paths.size());
  const std::string kind =
      fmt::format("tar {} {} {}", selection.extensions, selection.is_case_sensitive,
                  static_cast<int>(selection.missing));
  return {paths, selection.extensions.size(), [&](Shard& shard, std::size_t at) {
            if (indices.empty()) {
              return cached_index(shard, kind, [&] { return index_tar(shard, selection); });
            }
            const Blob text = read_part({indices[at]});
            return parse_tar_index({text.text(), indices[at]}, shard, selection);
          }};
}

class WebDatasetReader final : public ShardReader {
 public:
  explicit WebDatasetReader(const Arguments& arguments)
      : ShardReader(list_tar_shards(arguments)),
        dtypes_(count_extensions(arguments), DType::kUInt8) {
    if (!arguments.has("dtypes")) return;
    const auto& given = arguments.get<std::vector<DType>>("dtypes");
    if (given.size() != dtypes_.size()) {
      fail("there are {} `dtypes` for the {} of `ext`", given.size(), dtypes_.size());
    }
    dtypes_ = given;
  }

 private:
  void give(const std::vector<Tensor>& spans, Sample& sample) const override {
    for (std::size_t output = 0; output < spans.size(); ++output) {
      const std::string_view span = text_of(spans[output]);
      const DType dtype = dtypes_[output];
      if (span.empty()) {
        sample.allocate(output, dtype, {0});
        continue;
      }
      if (!is_tar_member(span)) fail("the index is not this shard's; leave `index_paths` out");
      const std::string_view data = span.substr(kTarHeaderBytes);
      if (data.size() % size_of(dtype) != 0) {
        fail_sample("its {} bytes are no whole number of {}", data.size(), name_of(dtype));
      }
      give_bytes(spans[output], data, sample, output, dtype);
    }
  }

  std::vector<DType> dtypes_;
};

const Registration kWebDatasetReader(reader_schema({
    .name = "readers.webdataset",
    .doc = "Reads tar shards in which the files of a sample share a name up to its first dot. It "
           "gives one file's bytes for each entry of `ext`.",
    .arguments =
        {{.name = "paths",
          .type = ArgumentType::kStrings,
          .doc = "The shards, which must not be compressed. `train-{000..127}.tar` stands for 128.",
          .required = true,
          .locates = true},
         {.name = "ext",
          .type = ArgumentType::kStrings,
          .doc = "For each output, the extensions that may fill it, such as `jpg;png`.",
          .required = true},
         {.name = "index_paths",
          .type = ArgumentType::kStrings,
          .doc = "A file of DALI's `wds2idx` for each shard. By default they are made and cached.",
          .locates = true},
         {.name = "dtypes",
          .type = ArgumentType::kDTypes,
          .doc = "For each output, the type that its bytes are taken for. The default is uint8."},
         {.name = "case_sensitive_extensions",
          .type = ArgumentType::kBool,
          .doc = "Whether `ext` tells upper case from lower.",
          .default_value = true},
         {.name = "missing_component_behavior",
          .type = ArgumentType::kString,
          .doc = "For a sample that lacks a file: \"error\", \"skip\" to leave the sample out, or "
                 "\"empty\" to give an empty tensor.",
          .default_value = "error"}},
    .count_outputs = count_extensions,
    .create = make<WebDatasetReader>,
}));

}  // namespace
}  // namespace feedline
