#pragma once

#include <string>
#include <string_view>

// What a file's name and its first bytes say that it is.
namespace feedline {

/// With its dot. Empty if the last name in `path` has none.
std::string lower_case_suffix(std::string_view path);

/// Whether it is named as an image, even of a format that is refused, or as a sound file.
bool has_sample_suffix(std::string_view name);
/// Whether captions, boxes and the like are kept under this suffix. Give it in lower case.
bool is_annotation_suffix(std::string_view suffix);

/// The name of the format of the file at `path`. Empty if it is no image, or is missing or
/// forbidden. Throws Error if the system fails.
std::string_view image_format_at(const std::string& path);

}  // namespace feedline
