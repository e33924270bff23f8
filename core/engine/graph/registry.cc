#include <algorithm>
#include <map>

#include "base/fail.h"
#include "base/spelling.h"
#include "engine/graph/operator.h"
#include "engine/graph/value.h"

namespace feedline {
namespace {

/// Written only while libraries load, and never destroyed: threads may outlast main().
auto& registry() {
  static auto* by_name = new std::map<std::string, Schema, std::less<>>();
  return *by_name;
}

}  // namespace

Registration::Registration(Schema schema) {
  for (ArgumentSchema& argument : schema.arguments) {
    Value& value = argument.default_value;
    if (!std::holds_alternative<std::monostate>(value)) {
      value = convert(std::move(value), argument.type, argument.name);
    }
  }
  schema.hints.insert(schema.hints.end(), {"bytes_per_sample_hint", "preserve"});
  const std::string name = schema.name;
  if (!registry().emplace(name, std::move(schema)).second) fail("`{}` is registered twice", name);
}

std::vector<const Schema*> schemas() {
  std::vector<const Schema*> all;
  for (const auto& [name, schema] : registry()) all.push_back(&schema);
  return all;
}

const Schema& find_schema(std::string_view name) {
  std::vector<std::string_view> known;
  for (const auto& [key, schema] : registry()) {
    if (key == name || std::ranges::count(schema.aliases, name) > 0) return schema;
    known.emplace_back(key);
  }
  fail<ErrorKind::kValue>("feedline has no operator `{}`{}", name, suggestion(name, known));
}

}  // namespace feedline
