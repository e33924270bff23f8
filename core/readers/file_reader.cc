#include <optional>
#include <utility>

#include "base/fail.h"
#include "engine/graph/reader.h"
#include "readers/shared/class_folders.h"
#include "readers/shared/listing.h"
#include "storage/files.h"
#include "storage/url.h"

namespace feedline {
namespace {

using Strings = std::vector<std::string>;

Listing list_given(const Arguments& arguments) {
  const auto& files = arguments.get<Strings>("files");
  const auto* labels =
      arguments.has("labels") ? &arguments.get<std::vector<std::int64_t>>("labels") : nullptr;
  if (labels != nullptr && labels->size() != files.size()) {
    fail("there are {} `files` but {} `labels`", files.size(), labels->size());
  }
  Listing listing;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const auto label = labels != nullptr ? (*labels)[i] : static_cast<std::int64_t>(i);
    if (!std::in_range<std::int32_t>(label)) fail("the label {} does not fit in 32 bits", label);
    listing.add(files[i], static_cast<std::int32_t>(label));
  }
  if (listing.size() == 0) fail("`files` is empty");
  return listing;
}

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

class FileReader : public Reader {
 public:
  explicit FileReader(const Arguments& arguments) {
    if (arguments.has("file_root")) root_ = arguments.get<std::string>("file_root");
    if (arguments.has("files") && arguments.has("file_list")) {
      fail("give `files` or `file_list`, not both");
    }
    if (arguments.has("labels") && !arguments.has("files")) fail("`labels` needs `files`");

    if (arguments.has("files")) {
      listing_ = list_given(arguments);
    } else if (arguments.has("file_list")) {
      const auto& path = arguments.get<std::string>("file_list");
      listing_ = read_file_list(path);
      if (root_.empty()) root_ = folder_of(path);
    } else if (arguments.has("file_root")) {
      filters_ = filters_of(arguments);
      listing_ = list_root(root_, *filters_);
    } else {
      fail("give one of `file_root`, `file_list` and `files`");
    }
  }

  FileReader(std::string root, Listing listing)
      : root_(std::move(root)), listing_(std::move(listing)) {}

  std::int64_t size() const override { return static_cast<std::int64_t>(listing_.size()); }

  std::vector<Part> locate(std::int64_t index) const override {
    return {{path_under(root_, listing_.name(index))}};
  }

  void unpack(std::int64_t index, Parts& parts, Sample& sample) const override {
    sample.forward(0, parts.take(0));
    sample.allocate(1, DType::kInt32, {1}).values<std::int32_t>()[0] = listing_.label(index);
  }

  std::string describe(std::int64_t index) const override { return shown(locate(index)[0].object); }

  std::uint64_t fingerprint() const override { return listing_.fingerprint(); }

  std::unique_ptr<Sequence> sequence(const Order& order) const override {
    return sequence_of(order, size(), [this](std::int64_t index) { return listing_.label(index); });
  }

  std::unique_ptr<Reader> as_listed_by_format_1() const override {
    if (!filters_) return nullptr;
    Listing older = list_as_format_1(root_, *filters_);
    if (older.size() == 0 || older.fingerprint() == fingerprint()) return nullptr;
    return std::make_unique<FileReader>(root_, std::move(older));
  }

 private:
  std::string root_;
  /// Set only if the files were found by walking class folders.
  std::optional<Filters> filters_;
  Listing listing_;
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
