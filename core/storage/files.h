#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "base/process.h"
#include "storage/storage.h"

namespace feedline {

/// Its objects are named by their paths.
Storage& local_files();

/// Returns `root`/`name`, or just `name` if that is absolute or `root` is empty. Either may be a
/// URL.
std::string path_under(const std::string& root, std::string_view name);
/// The folder that a path or a URL lies in.
std::string folder_of(const std::string& path);

struct OpenFile {
  Descriptor descriptor;
  std::size_t size;
};
/// Throws BadSample, naming the file, if it is missing, forbidden, empty or no regular file, and
/// Error if the system or the storage fails.
OpenFile open_file(const std::string& path);

/// Enough of a file's start to tell what it is.
inline constexpr std::size_t kStartBytes = 4096;
/// Reads up to kStartBytes from the start of a file. Throws as open_file() does.
std::string read_start(const std::string& path);

/// Reads a whole file into the memory that `allocate` returns for its size. Throws as open_file.
void read_file(const std::string& path, const std::function<std::byte*(std::size_t)>& allocate);

}  // namespace feedline
