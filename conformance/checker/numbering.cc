#include "checker/numbering.h"

#include <algorithm>
#include <limits>
#include <string>
#include <tuple>

#include "checker/intent.h"

namespace feedline::conformance {
namespace {

/// A name as its text, with a '0' in place of each run of digits, and the numbers of those runs.
struct Pattern {
  explicit Pattern(std::string_view name) {
    constexpr int kMostDigits = 15;
    int digits = 0;
    for (const char letter : name) {
      if (letter < '0' || letter > '9') {
        text += letter;
        digits = 0;
        continue;
      }
      if (digits++ % kMostDigits == 0) {
        text += '0';
        numbers.push_back(0);
      }
      numbers.back() = 10 * numbers.back() + (letter - '0');
    }
  }

  std::string text;
  Ids numbers;
};

/// Reads each key's numbers as the digits of one counter. Empty if the keys differ in other ways.
Ids counters_in(const std::vector<std::string>& keys) {
  const Pattern first(keys.front());
  Ids least = first.numbers;
  Ids most = first.numbers;
  for (const std::string& key : keys) {
    const Pattern pattern(key);
    if (pattern.text != first.text) return {};
    for (std::size_t place = 0; place < least.size(); ++place) {
      least[place] = std::min(least[place], pattern.numbers[place]);
      most[place] = std::max(most[place], pattern.numbers[place]);
    }
  }
  Ids counters;
  counters.reserve(keys.size());
  for (const std::string& key : keys) {
    const Pattern pattern(key);
    Id counter = 0;
    for (std::size_t place = 0; place < least.size(); ++place) {
      if (least[place] == most[place]) continue;
      if (counter >= std::numeric_limits<Id>::max() / (most[place] + 1)) return {};
      counter = counter * (most[place] + 1) + pattern.numbers[place];
    }
    counters.push_back(counter);
  }
  return counters;
}

}  // namespace

Numbering::Numbering(const Job& job) {
  if (!job.keys.empty()) counters_ = counters_in(job.keys);
  is_given_ = job.workload.identity != Identity::kContent && counters_.size() == job.keys.size();
}

bool Numbering::shows_stored_order(const Job& job, const Epoch& epoch) const {
  if (!is_given_ || epoch.samples.empty()) return false;
  if (!job.keys.empty() && job.keys[0].find_first_of("/\\.") != std::string::npos) return false;
  const auto number = [&](Id id) { return static_cast<double>((*this)(id)); };
  const auto [least, most] = std::ranges::minmax(epoch.samples, {}, number);
  // An epoch may hold a small part of data whose size nobody has said.
  constexpr double kUnknownSize = 1 << 20;
  const bool is_a_part = !epoch.whole() || !owes_each_sample(job.workload.intent);
  const double size =
      job.workload.size > 0 || !is_a_part ? static_cast<double>(job.workload.size) : kUnknownSize;
  return number(most) - number(least) < std::max(size, 8.0 * static_cast<double>(epoch.distinct));
}

bool precedes_naturally(std::string_view a, std::string_view b) {
  const Pattern first(a);
  const Pattern second(b);
  return std::tie(first.text, first.numbers, a) < std::tie(second.text, second.numbers, b);
}

}  // namespace feedline::conformance
