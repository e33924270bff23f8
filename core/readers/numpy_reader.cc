#include <fnmatch.h>

#include "base/context.h"
#include "base/fail.h"
#include "engine/graph/reader.h"
#include "readers/shared/class_folders.h"
#include "readers/shared/listing.h"
#include "readers/shared/npy.h"
#include "storage/files.h"
#include "storage/url.h"

namespace feedline {
namespace {

/// Those in the root come first, and then those in its folders.
Listing list_arrays(const std::string& root, const std::string& filter) {
  const ClassFolders found = list_class_folders(root, {.files = {{filter}}});
  Listing listing;
  for (std::size_t i = 0; i < found.others.size(); ++i) {
    const std::string name(found.others.name(i));
    const bool is_in_root = name.find('/') == std::string::npos;
    if (is_in_root && fnmatch(filter.c_str(), name.c_str(), FNM_CASEFOLD) == 0)
      listing.add(name, 0);
  }
  for (std::size_t i = 0; i < found.samples.size(); ++i) listing.add(found.samples.name(i), 0);
  if (listing.size() == 0) fail("no file under {} matches the `file_filter` {}", root, filter);
  return listing;
}

class NumpyReader final : public Reader {
 public:
  explicit NumpyReader(const Arguments& arguments) {
    if (arguments.has("file_root")) root_ = arguments.get<std::string>("file_root");
    if (arguments.has("files") && arguments.has("file_list")) {
      fail("give `files` or `file_list`, not both");
    }
    if (arguments.has("files")) {
      for (const auto& file : arguments.get<std::vector<std::string>>("files"))
        listing_.add(file, 0);
      if (listing_.size() == 0) fail("`files` is empty");
    } else if (arguments.has("file_list")) {
      const auto& path = arguments.get<std::string>("file_list");
      listing_ = read_file_list(path, LabelColumn::kAbsent);
      if (root_.empty()) root_ = folder_of(path);
    } else if (arguments.has("file_root")) {
      listing_ = list_arrays(root_, arguments.get<std::string>("file_filter"));
    } else {
      fail("give one of `file_root`, `file_list` and `files`");
    }
  }

  std::int64_t size() const override { return static_cast<std::int64_t>(listing_.size()); }

  std::vector<Part> locate(std::int64_t index) const override {
    return {{path_under(root_, listing_.name(index))}};
  }

  void unpack(std::int64_t index, Parts& parts, Sample& sample) const override {
    const Tensor file = parts.take(0);
    try {
      sample.forward(0, parse_npy(file));
    } catch (const Error& error) {
      rethrow_with_context(error, describe(index));
    }
  }

  std::string describe(std::int64_t index) const override { return shown(locate(index)[0].object); }

  std::uint64_t fingerprint() const override { return listing_.fingerprint(); }

 private:
  std::string root_;
  Listing listing_;
};

Schema numpy_schema() {
  return reader_schema({
      .name = "readers.numpy",
      .doc = "Reads .npy files, and gives each one's array.",
      .aliases = {"numpy_reader"},
      .arguments = {{.name = "file_root",
                     .type = ArgumentType::kString,
                     .doc =
                         "Alone: a folder that is read to any depth. With `file_list` or `files`: "
                         "the folder that their names are relative to.",
                     .locates = true},
                    {.name = "file_list",
                     .type = ArgumentType::kString,
                     .doc =
                         "A UTF-8 text file with a path on each line. Without `file_root`, paths "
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
      .hints = {"cache_header_information", "register_buffers"},
      .create = make<NumpyReader>,
  });
}

const Registration kNumpyReader(numpy_schema());

}  // namespace
}  // namespace feedline
