#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/graph/reader.h"
#include "readers/shared/listing.h"

namespace feedline {

/// A reader of loose files, which `files`, `file_list` or `file_root` alone names.
class ListedFiles : public Reader {
 public:
  std::int64_t size() const final { return static_cast<std::int64_t>(listing_.size()); }
  std::vector<Part> locate(std::int64_t index) const final;
  std::string describe(std::int64_t index) const final;
  std::uint64_t fingerprint() const final { return listing_.fingerprint(); }

 protected:
  ListedFiles(const Arguments& arguments, LabelColumn labels,
              const std::function<Listing(const std::string& root)>& list_root);
  ListedFiles(std::string root, Listing listing)
      : root_(std::move(root)), listing_(std::move(listing)) {}

  const std::string& root() const { return root_; }
  const Listing& listing() const { return listing_; }

 private:
  std::string root_;
  Listing listing_;
};

}  // namespace feedline
