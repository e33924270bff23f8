#include "readers/shared/class_folders.h"

#include <fnmatch.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <map>
#include <utility>

#include "base/fail.h"
#include "readers/shared/file_types.h"
#include "storage/files.h"
#include "storage/url.h"

namespace feedline {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

/// Whether a file manager, archiver, notebook or file system left this name among the data. Such a
/// folder must not count as a class, because it would shift the labels after it.
bool is_junk(const std::string& name) {
  constexpr std::array kNames = {"__MACOSX",
                                 "Thumbs.db",
                                 "desktop.ini",
                                 "@eaDir",
                                 "lost+found",
                                 "$RECYCLE.BIN",
                                 "System Volume Information"};
  return name.starts_with('.') || std::ranges::any_of(kNames, [&](const char* junk) {
           return strcasecmp(junk, name.c_str()) == 0;
         });
}

/// A folder's entries in byte order, without junk. A broken link counts as a file.
struct Entries {
  Strings files, folders;
};

Entries entries_of(const std::string& folder) {
  Entries entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string name = entry->path().filename();
    if (is_junk(name)) continue;
    std::error_code broken_link;
    (entry->is_directory(broken_link) ? entries.folders : entries.files).push_back(std::move(name));
  }
  if (error) fail("cannot list the folder {}: {}", folder, error.message());
  std::ranges::sort(entries.files);
  std::ranges::sort(entries.folders);
  return entries;
}

/// Whether the file has no suffix and cannot be read either, so that nothing tells its type.
bool has_unknown_type(const std::string& path) {
  return lower_case_suffix(path).empty() && access(path.c_str(), R_OK) != 0 && errno != ELOOP;
}

/// Whether `file` is named like an annotation of a sample, as 1.xml or 1.jpg.json is of 1.jpg.
/// There may be millions, so only the name is checked. `files` must be sorted.
bool is_annotation(std::string_view file, const Strings& files) {
  const std::string suffix = lower_case_suffix(file);
  if (!is_annotation_suffix(suffix)) return false;
  const std::string_view stem = file.substr(0, file.size() - suffix.size());
  if (has_sample_suffix(stem)) return true;
  const std::string prefix = fmt::format("{}.", stem);
  for (auto other = std::ranges::lower_bound(files, prefix);
       other != files.end() && other->starts_with(prefix); ++other) {
    if (has_sample_suffix(*other)) return true;
  }
  return false;
}

class FolderWalk {
 public:
  FolderWalk(const std::string& root, const Filters& filters) : root_(root), filters_(filters) {}

  void add_class(const std::string& name, ClassFolders& result) {
    const auto label = static_cast<std::int32_t>(result.classes.size());
    result.classes.push_back(name);
    entered_ = {real_path("")};
    enter(name);
    for (const auto& [folder, files] : std::exchange(files_by_folder_, {})) {
      for (const std::string& file : files) {
        const std::string relative = path_under(folder, file);
        (is_sample(file, relative, files) ? result.samples : result.others).add(relative, label);
      }
    }
  }

 private:
  /// Returns the folder's path with links resolved and a trailing slash.
  std::string real_path(const std::string& folder) const {
    std::error_code error;
    const std::string path = path_under(root_, folder);
    const fs::path real = fs::canonical(path, error);
    if (error) fail("cannot list the folder {}: {}", path, error.message());
    return real / "";
  }

  void enter(const std::string& folder) {
    Entries entries = entries_of(path_under(root_, folder));
    files_by_folder_[folder] = std::move(entries.files);
    if (entries.folders.empty()) return;
    entered_.push_back(real_path(folder));
    for (const std::string& name : entries.folders) {
      const std::string inner = path_under(folder, name), real = real_path(inner);
      const auto holds = [&](const std::string& outer) { return outer.starts_with(real); };
      if (std::ranges::none_of(entered_, holds)) enter(inner);
    }
    entered_.pop_back();
  }

  bool is_sample(const std::string& file, const std::string& relative, const Strings& files) const {
    if (filters_.files) return matches(file, *filters_.files, filters_.case_sensitive);
    if (has_sample_suffix(file)) return true;
    if (is_annotation(file, files)) return false;
    const std::string path = path_under(root_, relative);
    // An unreadable file may be an image, so it is kept, and reading it later reports the error.
    return !image_format_at(path).empty() || has_unknown_type(path);
  }

  const std::string& root_;
  const Filters& filters_;
  /// The real paths of the folders being walked. A link to one of them, or above one, is a loop.
  Strings entered_;
  std::map<std::string, Strings> files_by_folder_;
};

/// As FolderWalk, but by names alone, since a look at each object would be a request.
ClassFolders classes_of_keys(const Strings& keys, const Filters& filters) {
  ClassFolders result;
  std::map<std::string, std::map<std::string, Strings>> by_class_and_folder;
  for (const std::string& key : keys) {
    const fs::path path(key);
    const std::size_t first = key.find('/'), last = key.rfind('/');
    if (key.empty() || std::any_of(path.begin(), path.end(), is_junk)) continue;
    if (first == std::string::npos) {
      result.others.add(key, 0);
    } else if (matches(key.substr(0, first), filters.folders, filters.case_sensitive)) {
      Strings& files = by_class_and_folder[key.substr(0, first)][key.substr(0, last)];
      if (last + 1 < key.size()) files.push_back(key.substr(last + 1));
    }
  }
  for (auto& [name, folders] : by_class_and_folder) {
    const auto label = static_cast<std::int32_t>(result.classes.size());
    result.classes.push_back(name);
    for (auto& [folder, files] : folders) {
      std::ranges::sort(files);
      for (const std::string& file : files) {
        const bool is_sample = filters.files
                                   ? matches(file, *filters.files, filters.case_sensitive)
                                   : has_sample_suffix(file) || lower_case_suffix(file).empty();
        (is_sample ? result.samples : result.others).add(path_under(folder, file), label);
      }
    }
  }
  return result;
}

}  // namespace

bool matches(const std::string& name, const Strings& patterns, bool case_sensitive) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return fnmatch(pattern.c_str(), name.c_str(), case_sensitive ? 0 : FNM_CASEFOLD) == 0;
         });
}

ClassFolders list_class_folders(const std::string& root, const Filters& filters) {
  const auto is_class = [&](const std::string& name) {
    return matches(name, filters.folders, filters.case_sensitive);
  };
  if (!scheme_of(root).empty()) return classes_of_keys(storage_of(root)->list(root), filters);
  const Entries top = entries_of(root);
  ClassFolders result;
  for (const std::string& file : top.files) {
    const std::string path = path_under(root, file);
    std::error_code ignored;
    if (is_class(file) && has_unknown_type(path) && !fs::exists(path, ignored)) {
      fail(
          "{} is a broken link, and may be a class whose loss would shift the labels after it; "
          "mend or remove it",
          path);
    }
    result.others.add(file, 0);
  }
  FolderWalk walk(root, filters);
  for (const std::string& folder : top.folders) {
    if (is_class(folder)) walk.add_class(folder, result);
  }
  return result;
}

Listing list_as_format_1(const std::string& root, const Filters& filters) {
  const Strings patterns = filters.files.value_or(
      Strings{"*.jpg", "*.jpeg", "*.png", "*.bmp", "*.tif", "*.tiff", "*.pnm", "*.ppm", "*.pgm",
              "*.pbm", "*.jp2", "*.webp", "*.flac", "*.ogg", "*.wav"});
  Listing listing;
  std::int32_t label = 0;
  for (const std::string& folder : entries_of(root).folders) {
    if (!matches(folder, filters.folders, filters.case_sensitive)) continue;
    for (const std::string& file : entries_of(path_under(root, folder)).files) {
      if (matches(file, patterns, filters.case_sensitive)) {
        listing.add(path_under(folder, file), label);
      }
    }
    ++label;
  }
  return listing;
}

}  // namespace feedline
