#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace feedline {

/// `name` if it is absolute or `root` is empty, and `root`/`name` otherwise.
std::string path_under(const std::string& root, std::string_view name);

/// Reads a whole file into the memory that `allocate` returns for its size. Throws Error, naming
/// the file, if it is missing, unreadable or empty.
void read_file(const std::string& path, const std::function<std::byte*(std::size_t)>& allocate);

}  // namespace feedline
