#include "readers/listed_files.h"

#include <utility>

#include "base/fail.h"
#include "storage/files.h"
#include "storage/url.h"

namespace feedline {
namespace {

Listing list_given(const Arguments& arguments, LabelColumn column) {
  const auto& files = arguments.get<std::vector<std::string>>("files");
  const bool has_column = column == LabelColumn::kPresent;
  const auto* labels = has_column && arguments.has("labels")
                           ? &arguments.get<std::vector<std::int64_t>>("labels")
                           : nullptr;
  if (labels != nullptr && labels->size() != files.size()) {
    fail("there are {} `files` but {} `labels`", files.size(), labels->size());
  }
  Listing listing;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const auto label =
        labels != nullptr ? (*labels)[i] : static_cast<std::int64_t>(has_column ? i : 0);
    if (!std::in_range<std::int32_t>(label)) fail("the label {} does not fit in 32 bits", label);
    listing.add(files[i], static_cast<std::int32_t>(label));
  }
  if (listing.size() == 0) fail("`files` is empty");
  return listing;
}

}  // namespace

ListedFiles::ListedFiles(const Arguments& arguments, LabelColumn labels,
                         const std::function<Listing(const std::string&)>& list_root) {
  if (arguments.has("file_root")) root_ = arguments.get<std::string>("file_root");
  if (arguments.has("files") && arguments.has("file_list")) {
    fail("give `files` or `file_list`, not both");
  }
  if (labels == LabelColumn::kPresent && arguments.has("labels") && !arguments.has("files")) {
    fail("`labels` needs `files`");
  }
  if (arguments.has("files")) {
    listing_ = list_given(arguments, labels);
  } else if (arguments.has("file_list")) {
    const auto& path = arguments.get<std::string>("file_list");
    listing_ = read_file_list(path, labels);
    if (root_.empty()) root_ = folder_of(path);
  } else if (arguments.has("file_root")) {
    listing_ = list_root(root_);
  } else {
    fail("give one of `file_root`, `file_list` and `files`");
  }
}

std::vector<Part> ListedFiles::locate(std::int64_t index) const {
  return {{path_under(root_, listing_.name(index))}};
}

std::string ListedFiles::describe(std::int64_t index) const {
  return shown(locate(index)[0].object);
}

}  // namespace feedline
