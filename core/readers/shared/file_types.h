#pragma once

#include <string>
#include <string_view>

// What a file's name and its first bytes say that it is.
namespace feedline {

/// Returns the suffix with its dot, or an empty string if the file name has none.
std::string lower_case_suffix(std::string_view path);

/// Whether the suffix is that of a sound file or an image, even in an unsupported format.
bool has_sample_suffix(std::string_view name);
/// Whether the lower-case suffix is a usual one for captions, boxes and other annotations.
bool is_annotation_suffix(std::string_view suffix);

/// Names the file's image format from its content. Returns an empty string if it is not an image,
/// is missing or may not be read. Throws Error if the system or the storage fails.
std::string_view image_format_at(const std::string& path);

}  // namespace feedline
