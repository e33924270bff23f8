#include "readers/shared/braces.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/fail.h"
#include "base/text.h"
#include "storage/url.h"

namespace feedline {
namespace {

constexpr std::size_t kMostNames = 1'000'000;

void limit_names(std::size_t names, std::string_view pattern) {
  if (names > kMostNames) fail("{} stands for more than {} files", shown(pattern), kMostNames);
}

/// Empty if the text between two braces is neither a list nor a range.
std::vector<std::string> choices_in(std::string_view text, std::string_view pattern) {
  std::vector<std::string> choices;
  if (text.find(',') != std::string_view::npos) {
    for (std::size_t at = 0; at <= text.size(); at += choices.back().size() + 1) {
      choices.emplace_back(text.substr(at, text.find(',', at) - at));
    }
    return choices;
  }
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos) return {};
  const std::string_view from = text.substr(0, dots), to = text.substr(dots + 2);
  const auto start = parse_integer<std::uint32_t>(from), stop = parse_integer<std::uint32_t>(to);
  if (!start || !stop) return {};
  const std::size_t first = *start, last = *stop;
  const auto is_padded = [](std::string_view end) { return end.size() > 1 && end[0] == '0'; };
  const std::size_t width = is_padded(from) || is_padded(to) ? std::max(from.size(), to.size()) : 0;
  const std::size_t steps = std::max(first, last) - std::min(first, last);
  limit_names(steps + 1, pattern);
  for (std::size_t step = 0; step <= steps; ++step) {
    choices.push_back(fmt::format("{:0>{}}", first < last ? first + step : first - step,
                                  std::max<std::size_t>(width, 1)));
  }
  return choices;
}

std::vector<std::string> names_of(std::string_view pattern) {
  std::vector<std::string> names(1);
  std::size_t done = 0;
  for (std::size_t close = pattern.find('}'); close != std::string_view::npos;
       close = pattern.find('}', close + 1)) {
    const std::size_t open = pattern.rfind('{', close);
    if (open == std::string_view::npos || open < done) continue;
    const auto choices = choices_in(pattern.substr(open + 1, close - open - 1), pattern);
    if (choices.empty()) continue;
    limit_names(names.size() * choices.size(), pattern);
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& choice : choices) {
        longer.push_back(fmt::format("{}{}{}", name, pattern.substr(done, open - done), choice));
      }
    }
    names = std::move(longer);
    done = close + 1;
  }
  for (std::string& name : names) name += pattern.substr(done);
  return names;
}

}  // namespace

std::vector<std::string> expand_braces(const std::vector<std::string>& patterns) {
  std::vector<std::string> all;
  for (const std::string& pattern : patterns) {
    for (std::string& name : names_of(pattern)) all.push_back(std::move(name));
    limit_names(all.size(), pattern);
  }
  return all;
}

}  // namespace feedline
