#include "scan/clean_list.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "base/fail.h"
#include "base/process.h"
#include "readers/files.h"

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

std::size_t write_list(const DataSet& data, const std::vector<bool>& keep,
                       const std::string& path) {
  namespace fs = std::filesystem;
  const auto kept = static_cast<std::size_t>(std::count(keep.begin(), keep.end(), true));
  if (kept == 0) fail("cannot write {}: no sample is clean", path);

  // A reader looks for relative names beside the list.
  const fs::path folder = fs::absolute(path).parent_path();
  std::error_code ignored;
  const std::string prefix =
      fs::equivalent(folder, data.root, ignored) ? "" : fs::canonical(data.root).string();

  const fs::path draft = folder / fmt::format(".feedline-scan-{}", getpid());
  const auto discard = [&](std::FILE* file) {
    std::fclose(file);
    fs::remove(draft, ignored);
  };
  const std::unique_ptr<std::FILE, decltype(discard)> file(std::fopen(draft.c_str(), "wxe"),
                                                           discard);
  const auto check = [&](bool succeeded) {
    if (!succeeded) fail_system("write " + path);
  };
  check(file != nullptr);
  for (std::size_t i = 0; i < keep.size(); ++i) {
    if (!keep[i]) continue;
    const auto line =
        line_for(path_under(prefix, data.samples.name(i)), data.samples.label(i), path);
    check(std::fputs(line.c_str(), file.get()) != EOF);
  }
  check(std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
        std::rename(draft.c_str(), path.c_str()) == 0);
  return kept;
}

}  // namespace feedline::scan
