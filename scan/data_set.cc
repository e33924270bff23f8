#include "scan/data_set.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/fail.h"
#include "feedline/pipeline.h"
#include "feedline/storage.h"
#include "image/codecs/formats.h"
#include "readers/shared/braces.h"
#include "readers/shared/class_folders.h"
#include "readers/shared/file_types.h"
#include "storage/files.h"
#include "storage/url.h"

namespace feedline::scan {
namespace {

namespace fs = std::filesystem;

bool is_remote(const std::string& path) { return !scheme_of(path).empty(); }

bool is_folder(const std::string& path) {
  std::error_code ignored;
  if (!is_remote(path)) return fs::is_directory(path, ignored);
  return !is_web_address(path) && (path.ends_with('/') || !storage_of(path)->list(path).empty());
}

/// Makes samples of the images that lie directly in the root.
void take_as_flat(DataSet& data) {
  data.kind = DataSet::Kind::kFlatFolder;
  data.classes.clear();
  const Listing files = std::exchange(data.others, {});
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::string_view name = files.name(i);
    // There may be a caption for each of millions of images, so those are not opened here.
    const bool may_be_image =
        name.find('/') == std::string_view::npos && !is_annotation_suffix(lower_case_suffix(name));
    const bool is_sample =
        may_be_image &&
        (has_sample_suffix(name) ||
         (!is_remote(data.root) && !image_format_at(path_under(data.root, name)).empty()));
    (is_sample ? data.samples : data.others).add(name, 0);
  }
}

void list_folder(DataSet& data) {
  ClassFolders found = list_class_folders(data.root, {});
  data.samples = std::move(found.samples);
  data.classes = std::move(found.classes);
  data.others = std::move(found.others);
  if (data.samples.size() == 0) take_as_flat(data);
  // As for the reader, only names tell what an object store has.
  if (is_remote(data.root)) data.others = {};
  if (data.samples.size() == 0) {
    fail(
        "there are no images under {}; give a folder of images, one with a folder of images for "
        "each class, a file list or a COCO file",
        shown(data.root));
  }
}

void list_coco(DataSet& data) {
  data.coco = parse_coco(data.path);
  auto& images = data.coco.images;
  std::ranges::sort(images, {}, &CocoFile::Image::id);
  if (const auto twin = std::ranges::adjacent_find(images, {}, &CocoFile::Image::id);
      twin != images.end()) {
    fail("{}: both {:?} and {:?} have the id {}; give each its own", data.path, twin[0].file_name,
         twin[1].file_name, twin->id);
  }
  for (const CocoFile::Image& image : images) data.samples.add(image.file_name, 0);
}

DataSet::Kind kind_of_file(const std::string& path, const std::string& start) {
  const auto* format = image::format_of(image::as_bytes(start));
  if (format != nullptr && start.find('\0') != std::string::npos) {
    fail("{} is one image; give a folder, a file list or a COCO file", shown(path));
  }
  // A list's first name may start with a brace too, but hardly with a brace and a quote.
  constexpr std::string_view kMarkOrSpace = "\xEF\xBB\xBF \t\r\n";
  const std::size_t first = start.find_first_not_of(kMarkOrSpace);
  if (first == std::string::npos || start[first] != '{') return DataSet::Kind::kList;
  const std::size_t second = start.find_first_not_of(kMarkOrSpace, first + 1);
  const bool is_json = second == std::string::npos || start[second] == '"' || start[second] == '}';
  return is_json ? DataSet::Kind::kCoco : DataSet::Kind::kList;
}

}  // namespace

std::string DataSet::place_of(std::size_t sample) const {
  const std::string_view name = samples.name(sample);
  return shards ? std::string(name) : shown(path_under(root, name));
}

Blob DataSet::read(std::size_t sample) const {
  if (shards) return shards->read_image(static_cast<std::int64_t>(sample));
  return read_part({path_under(root, samples.name(sample))}, {},
                   {static_cast<std::uint64_t>(PipelineOptions().max_sample_bytes)});
}

DataSet open_data_set(const ScanSource& source) {
  const auto& [path, root, image, python_for_s3] = source;
  if (!python_for_s3.empty()) set_python_for_s3(python_for_s3);
  DataSet data{.path = path, .root = root};
  if (is_folder(path)) {
    if (!root.empty()) fail("{} is a folder, and so its own root; give no other", shown(path));
    data.root = path;
    list_folder(data);
    return data;
  }
  std::error_code ignored;
  const auto paths = fs::exists(path, ignored) ? std::vector{path} : expand_braces({path});
  const std::string start =
      is_remote(path) ? std::string(Shard(paths[0]).peek(0, kStartBytes).substr(0, kStartBytes))
                      : read_start(paths[0]);
  if (const auto& shards = data.shards = Shards::open(paths, start, image)) {
    data.kind = DataSet::Kind::kShards;
    for (std::int64_t i = 0; i < shards->samples().size(); ++i) {
      data.samples.add(shards->samples().describe(i), 0);
    }
    return data;
  }
  if (start.find('\0') != std::string::npos) refuse_if_compressed(paths[0], start);
  if (root.empty()) data.root = folder_of(path);
  if (data.root.empty()) data.root = ".";
  data.kind = kind_of_file(path, start);
  if (data.kind == DataSet::Kind::kCoco) {
    list_coco(data);
  } else {
    data.samples = read_file_list(path);
  }
  return data;
}

}  // namespace feedline::scan
