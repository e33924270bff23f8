#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

namespace feedline {

/// One feature of a tf.Example. At most one of its lists has anything.
struct ExampleFeature {
  std::vector<std::string_view> strings;
  std::vector<float> floats;
  std::vector<std::int64_t> integers;
};

/// The features of a tf.Example by name, which point into `message`. Throws BadSample if it is
/// none.
std::map<std::string_view, ExampleFeature> parse_example(std::string_view message);

}  // namespace feedline
