#include "rn50/workload.h"

#include <cctype>
#include <filesystem>
#include <map>
#include <set>

namespace feedline::perf {
namespace {

namespace fs = std::filesystem;

bool is_image(const fs::path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = std::tolower(static_cast<unsigned char>(letter));
  return extension == ".jpg" || extension == ".jpeg" || extension == ".png";
}

}  // namespace

Images list_images(const std::string& folder) {
  std::map<std::string, std::set<std::string>> classes;
  for (const fs::path& path :
       fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink)) {
    if (is_image(path)) classes[path.parent_path()].insert(path);
  }
  Images images;
  std::int64_t label = 0;
  for (const auto& [parent, paths] : classes) {
    images.paths.insert(images.paths.end(), paths.begin(), paths.end());
    images.labels.resize(images.paths.size(), label++);
  }
  return images;
}

}  // namespace feedline::perf
