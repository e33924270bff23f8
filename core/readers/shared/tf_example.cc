#include "readers/shared/tf_example.h"

#include <protozero/pbf_reader.hpp>

#include "base/fail.h"

namespace feedline {
namespace {

using protozero::pbf_reader;
constexpr auto kDelimited = protozero::pbf_wire_type::length_delimited;

std::string_view view_in(pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

/// A list's values are its field 1. Numbers may come packed or one by one.
void read_list(std::uint32_t kind, pbf_reader list, ExampleFeature& feature) {
  enum Kind : std::uint8_t { kStrings = 1, kFloats = 2, kIntegers = 3 };
  using enum protozero::pbf_wire_type;
  while (list.next(1)) {
    if (kind == kStrings && list.has_wire_type(kDelimited)) {
      feature.strings.push_back(view_in(list));
    } else if (kind == kFloats && list.has_wire_type(kDelimited)) {
      for (const float value : list.get_packed_float()) feature.floats.push_back(value);
    } else if (kind == kFloats && list.has_wire_type(fixed32)) {
      feature.floats.push_back(list.get_float());
    } else if (kind == kIntegers && list.has_wire_type(kDelimited)) {
      for (const std::int64_t value : list.get_packed_int64()) feature.integers.push_back(value);
    } else if (kind == kIntegers && list.has_wire_type(varint)) {
      feature.integers.push_back(list.get_int64());
    } else {
      throw protozero::unknown_pbf_wire_type_exception();
    }
  }
}

void read_entry(pbf_reader entry, std::map<std::string_view, ExampleFeature>& features) {
  std::string_view name;
  ExampleFeature feature;
  while (entry.next()) {
    if (!entry.has_wire_type(kDelimited) || entry.tag() > 2) {
      entry.skip();
    } else if (entry.tag() == 1) {
      name = view_in(entry);
    } else {
      for (pbf_reader lists = entry.get_message(); lists.next();) {
        if (!lists.has_wire_type(kDelimited)) throw protozero::unknown_pbf_wire_type_exception();
        const std::uint32_t kind = lists.tag();
        read_list(kind, lists.get_message(), feature = {});
      }
    }
  }
  features[name] = std::move(feature);
}

}  // namespace

std::map<std::string_view, ExampleFeature> parse_example(std::string_view message) try {
  std::map<std::string_view, ExampleFeature> features;
  for (pbf_reader example(message.data(), message.size()); example.next(1, kDelimited);) {
    for (pbf_reader map = example.get_message(); map.next(1, kDelimited);) {
      read_entry(map.get_message(), features);
    }
  }
  return features;
} catch (const protozero::exception& error) {
  fail_sample("it is no tf.Example ({})", error.what());
}

}  // namespace feedline
