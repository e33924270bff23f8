#include "readers/shard_reader.h"

#include <algorithm>

#include "base/fail.h"
#include "readers/shared/braces.h"

namespace feedline {

void ShardReader::give_bytes(const Tensor& span, std::string_view bytes, Sample& sample,
                             std::size_t output, DType dtype) {
  constexpr std::size_t kMostCopied = 4096;
  const Shape shape{static_cast<std::int64_t>(bytes.size() / size_of(dtype))};
  if (bytes.size() <= kMostCopied) {
    std::ranges::copy(bytes, reinterpret_cast<char*>(sample.allocate(output, dtype, shape).data()));
  } else {
    std::byte* first = span.data() + (bytes.data() - text_of(span).data());
    sample.forward(output, {{span.storage(), first}, dtype, shape});
  }
}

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
