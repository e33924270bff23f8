#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace feedline {

/// File names with their labels. The names share one buffer, as there may be tens of millions.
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

  /// Hashes the labels and names, without their common folder so that the data set may be moved.
  std::uint64_t fingerprint() const;

 private:
  std::string names_;
  std::vector<std::size_t> ends_;
  std::vector<std::int32_t> labels_;
};

enum class LabelColumn : std::uint8_t { kPresent, kAbsent };

/// Parses lines of a name, then white space and a label if there are labels. Throws Error naming
/// `path` and the bad line.
Listing parse_file_list(std::string_view text, const std::string& path,
                        LabelColumn labels = LabelColumn::kPresent);
/// Reads and parses such a file. Throws Error if it lists nothing.
Listing read_file_list(const std::string& path, LabelColumn labels = LabelColumn::kPresent);

}  // namespace feedline
