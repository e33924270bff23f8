#include "engine/executor/reader_names.h"

#include "base/fail.h"

namespace feedline {

std::string reader_name(const Plan& plan, std::size_t index) {
  const std::string& given = plan.readers[index]->call->name;
  return given.empty() ? fmt::format("__reader_{}", index) : given;
}

std::size_t find_reader(const Plan& plan, std::string_view name) {
  std::string known;
  for (std::size_t index = 0; index < plan.readers.size(); ++index) {
    if (reader_name(plan, index) == name) return index;
    known += fmt::format("{}\"{}\"", known.empty() ? "" : ", ", reader_name(plan, index));
  }
  fail("the pipeline has no reader named \"{}\" (it has: {}); pass `name=` to the reader", name,
       known.empty() ? "none" : known);
}

}  // namespace feedline
