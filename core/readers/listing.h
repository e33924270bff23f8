#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace feedline {

/// File names with their labels, packed: lists run to tens of millions of lines.
class Listing {
 public:
  void add(std::string_view name, std::int32_t label) {
    names_.append(name);
    ends_.push_back(names_.size());
    labels_.push_back(label);
  }

  std::size_t size() const { return labels_.size(); }
  std::int32_t label(std::size_t i) const { return labels_[i]; }
  std::string_view name(std::size_t i) const {
    const std::size_t begin = i == 0 ? 0 : ends_[i - 1];
    return std::string_view(names_).substr(begin, ends_[i] - begin);
  }

  /// Of the labels, and of the names without the folder that they all share.
  std::uint64_t fingerprint() const;

 private:
  std::string names_;
  std::vector<std::size_t> ends_;
  std::vector<std::int32_t> labels_;
};

/// Lines of a name, white space and a label. Throws Error naming `path` and the first bad line.
Listing parse_file_list(std::string_view text, const std::string& path);
/// The same of a file, which must list something.
Listing read_file_list(const std::string& path);

}  // namespace feedline
