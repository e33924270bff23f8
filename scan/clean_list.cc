#include "scan/clean_list.h"

#include <algorithm>
#include <filesystem>

#include "base/fail.h"
#include "storage/files.h"
#include "storage/url.h"

namespace feedline::scan {
namespace {

std::string line_for(const std::string& name, std::int32_t label, const std::string& path) {
  std::string line = fmt::format("{} {}\n", name, label);
  if (name.find_first_of("\r\n") != std::string::npos ||
      parse_file_list(line, path).name(0) != name) {
    fail("cannot write {}: a list cannot hold the name {:?}; rename that file", path, name);
  }
  return line;
}

}  // namespace

std::size_t write_list(const DataSet& data, const std::vector<bool>& keep, const std::string& path,
                       const std::function<void(std::string_view)>& write) {
  namespace fs = std::filesystem;
  const auto kept = static_cast<std::size_t>(std::count(keep.begin(), keep.end(), true));
  if (kept == 0) fail("cannot write {}: no sample is clean", path);

  // A reader looks for relative names beside the list, which it may open by a link or not.
  std::error_code ignored;
  const auto is_in_root = [&](const fs::path& list) {
    return fs::equivalent(list.parent_path(), data.root, ignored);
  };
  const fs::path named = fs::absolute(path);
  const bool relative =
      is_in_root(named) && (!fs::is_symlink(named) || is_in_root(fs::canonical(named, ignored)));
  const std::string prefix = !scheme_of(data.root).empty() ? shown(data.root)
                             : relative                    ? ""
                                                           : fs::canonical(data.root).string();

  for (std::size_t i = 0; i < keep.size(); ++i) {
    if (!keep[i]) continue;
    write(line_for(path_under(prefix, data.samples.name(i)), data.samples.label(i), path));
  }
  return kept;
}

}  // namespace feedline::scan
