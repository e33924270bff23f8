#include "base/context.h"
#include "base/fail.h"
#include "operators/shared/cutting.h"
#include "operators/shared/slicing.h"
#include "readers/listed_files.h"
#include "readers/shared/class_folders.h"
#include "readers/shared/npy.h"

namespace feedline {
namespace {

/// Those in the root come first, and then those in its folders.
Listing list_arrays(const std::string& root, const std::string& filter) {
  const ClassFolders found = list_class_folders(root, {.files = {{filter}}});
  Listing listing;
  for (std::size_t i = 0; i < found.others.size(); ++i) {
    const std::string name(found.others.name(i));
    const bool is_in_root = name.find('/') == std::string::npos;
    if (is_in_root && matches(name, {filter}, /*case_sensitive=*/false)) listing.add(name, 0);
  }
  for (std::size_t i = 0; i < found.samples.size(); ++i) listing.add(found.samples.name(i), 0);
  if (listing.size() == 0) fail("no file under {} matches the `file_filter` {}", root, filter);
  return listing;
}

class NumpyReader final : public ListedFiles {
 public:
  explicit NumpyReader(const Arguments& arguments)
      : ListedFiles(arguments, LabelColumn::kAbsent,
                    [&](const std::string& root) {
                      return list_arrays(root, arguments.get<std::string>("file_filter"));
                    }),
        slicing_(Slicing::of_reader(arguments)),
        cutting_(arguments, "fill_value") {}

  void unpack(std::int64_t index, Parts& parts, Sample& sample) const override {
    const Tensor file = parts.take(0);
    try {
      const Tensor array = parse_npy(file);
      if (!slicing_.has_bounds()) return sample.forward(0, array);
      const Region region = slicing_.region(array.shape(), {}, sample);
      cutting_.cut(array, cutting_.admit(region, array.shape()), array.dtype(), sample);
    } catch (const Error& error) {
      rethrow_with_context(error, describe(index));
    }
  }

 private:
  Slicing slicing_;
  Cutting cutting_;
};

Schema numpy_schema() {
  return reader_schema({
      .name = "readers.numpy",
      .doc = "Reads .npy files, and gives each one's array, or a region of it.",
      .aliases = {"numpy_reader"},
      .arguments = joined(
          {{{.name = "file_root",
             .type = ArgumentType::kString,
             .doc = "Alone: a folder that is read to any depth. With `file_list` or `files`: "
                    "the folder that their names are relative to.",
             .locates = true},
            {.name = "file_list",
             .type = ArgumentType::kString,
             .doc = "A UTF-8 text file with a path on each line. Without `file_root`, paths "
                    "are relative to the list.",
             .locates = true},
            {.name = "files",
             .type = ArgumentType::kStrings,
             .doc = "The paths to read.",
             .locates = true},
            {.name = "file_filter",
             .type = ArgumentType::kString,
             .doc = "A shell pattern for the names to take from `file_root`, in any case.",
             .default_value = "*.npy",
             .locates = true}},
           Slicing::reader_arguments(),
           Cutting::arguments("fill_value")}),
      .hints = {"cache_header_information", "register_buffers"},
      .create = make<NumpyReader>,
  });
}

const Registration kNumpyReader(numpy_schema());

}  // namespace
}  // namespace feedline
