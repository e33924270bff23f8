#include "readers/shard_reader.h"

#include "base/fail.h"
#include "readers/shared/braces.h"

namespace feedline {

std::vector<std::string> paths_in(const Arguments& arguments, std::string_view name,
                                  std::size_t count) {
  if (!arguments.has(name)) return {};
  auto paths = expand_braces(arguments.get<std::vector<std::string>>(name));
  if (count != 0 && !paths.empty() && paths.size() != count) {
    fail("`{}` must name {} file(s), not {}; it may also be left out", name, count, paths.size());
  }
  return paths;
}

}  // namespace feedline
