#include <optional>
#include <utility>

#include "base/fail.h"
#include "readers/listed_files.h"
#include "readers/shared/class_folders.h"

namespace feedline {
namespace {

using Strings = std::vector<std::string>;

Filters filters_of(const Arguments& arguments) {
  Filters filters{.folders = arguments.get<Strings>("dir_filters"),
                  .case_sensitive = arguments.get<bool>("case_sensitive_filter")};
  if (arguments.has("file_filters")) filters.files = arguments.get<Strings>("file_filters");
  return filters;
}

Listing list_root(const std::string& root, const Filters& filters) {
  Listing listing = list_class_folders(root, filters).samples;
  if (listing.size() == 0) {
    fail(
        "no files found under {}. It should hold a folder per class, with images or files that "
        "match `file_filters`; for any other layout, give `file_list` or `files`",
        root);
  }
  return listing;
}

class FileReader : public ListedFiles {
 public:
  explicit FileReader(const Arguments& arguments)
      : ListedFiles(arguments, LabelColumn::kPresent, [&](const std::string& root) {
          return list_root(root, filters_of(arguments));
        }) {
    if (!arguments.has("files") && !arguments.has("file_list")) filters_ = filters_of(arguments);
  }

  FileReader(std::string root, Listing listing)
      : ListedFiles(std::move(root), std::move(listing)) {}

  void unpack(std::int64_t index, Parts& parts, Sample& sample) const override {
    sample.forward(0, parts.take(0));
    sample.allocate(1, DType::kInt32, {1}).values<std::int32_t>()[0] = listing().label(index);
  }

  std::unique_ptr<Sequence> sequence(const Order& order) const override {
    return sequence_of(order, size(),
                       [this](std::int64_t index) { return listing().label(index); });
  }

  std::unique_ptr<Reader> as_listed_by_format_1() const override {
    if (!filters_) return nullptr;
    Listing older = list_as_format_1(root(), *filters_);
    if (older.size() == 0 || older.fingerprint() == fingerprint()) return nullptr;
    return std::make_unique<FileReader>(root(), std::move(older));
  }

 private:
  /// Set only if the files were found by walking class folders.
  std::optional<Filters> filters_;
};

const Registration kFileReader(reader_schema({
    .name = "readers.file",
    .doc = "Reads files and gives their bytes (uint8) and their labels (int32, shape [1]).",
    .aliases = {"file_reader"},
    .arguments =
        {{.name = "file_root",
          .type = ArgumentType::kString,
          .doc = "Alone: a folder with a subfolder per class, labelled in byte order from 0 and "
                 "read to any depth; hidden files and folders are left out. With `file_list` or "
                 "`files`: the folder that their names are relative to.",
          .locates = true},
         {.name = "file_list",
          .type = ArgumentType::kString,
          .doc = "A UTF-8 text file whose lines are a path, white space and a label. Without "
                 "`file_root`, paths are relative to the list.",
          .locates = true},
         {.name = "files",
          .type = ArgumentType::kStrings,
          .doc = "The paths to read.",
          .locates = true},
         {.name = "labels",
          .type = ArgumentType::kInts,
          .doc = "One for each of `files`. By default a file's label is its index.",
          .locates = true},
         {.name = "file_filters",
          .type = ArgumentType::kStrings,
          .doc = "Shell patterns for the names of the files to take from the classes' folders. By "
                 "default it takes every image, whatever its name, and FLAC, Ogg and WAV files.",
          .locates = true},
         {.name = "dir_filters",
          .type = ArgumentType::kStrings,
          .doc = "Shell patterns for the classes' folders to take. Only those taken get a label.",
          .default_value = Strings{"*"},
          .locates = true},
         {.name = "case_sensitive_filter",
          .type = ArgumentType::kBool,
          .doc = "Whether the patterns given tell upper case from lower.",
          .default_value = false,
          .locates = true}},
    .count_outputs = [](const Arguments&) { return std::size_t{2}; },
    .create = make<FileReader>,
}));

}  // namespace
}  // namespace feedline
