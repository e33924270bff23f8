#include "readers/shared/listing.h"

#include <algorithm>

#include "base/fail.h"
#include "base/random.h"
#include "base/text.h"
#include "storage/files.h"
#include "storage/url.h"

namespace feedline {
namespace {

constexpr std::string_view kBlank = " \t";

std::string_view trimmed(std::string_view text) {
  const std::size_t begin = text.find_first_not_of(kBlank);
  if (begin == std::string_view::npos) return {};
  return text.substr(begin, text.find_last_not_of(kBlank) - begin + 1);
}

void require_text(std::string_view text, const std::string& path) {
  if (text.find('\0') != std::string_view::npos) {
    fail("{} is not UTF-8 text (it may be UTF-16); save it as UTF-8", path);
  }
}

}  // namespace

std::uint64_t Listing::fingerprint() const {
  // A URL's signature is new for each run.
  std::string unsigned_url;
  const auto stable_name = [&](std::size_t i) {
    return is_web_address(name(i)) ? std::string_view(unsigned_url = shown(name(i))) : name(i);
  };
  std::string folder(stable_name(0));
  for (std::size_t i = 0; i < size(); ++i) {
    const std::string_view other = stable_name(i);
    folder.erase(std::ranges::mismatch(folder, other).in1, folder.end());
  }
  const std::size_t shared = folder.rfind('/') + 1;  // 0 if there is none.
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    hash = hash_of(
        {hash, hash_of_text(stable_name(i).substr(shared)), static_cast<std::uint64_t>(label(i))});
  }
  return hash;
}

Listing parse_file_list(std::string_view text, const std::string& path, LabelColumn labels) {
  constexpr std::size_t kMostQuoted = 200;
  require_text(text, path);
  text = without_byte_order_mark(text);

  Listing listing;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = trimmed(take_line(text));
    if (line.empty()) continue;
    if (labels == LabelColumn::kAbsent) {
      listing.add(line, 0);
      continue;
    }
    const std::size_t gap = line.find_last_of(kBlank);
    const std::string_view digits = gap == std::string_view::npos ? "" : line.substr(gap + 1);
    const std::int32_t label = parse_integer<std::int32_t>(digits).value_or(-1);
    if (label < 0) {
      fail(
          "{}, line {}: expected a path, white space and a label from 0 to 2147483647, as in "
          "\"cats/1.jpg 0\", but got {:?}",
          path, number, shown(line).substr(0, kMostQuoted));
    }
    listing.add(trimmed(line.substr(0, gap)), label);
  }
  return listing;
}

Listing read_file_list(const std::string& path, LabelColumn labels) {
  // So that an archive given by mistake is not read whole.
  if (scheme_of(path).empty()) require_text(read_start(path), path);
  Listing listing = parse_file_list(read_part({path}).text(), shown(path), labels);
  if (listing.size() == 0) fail("{} lists no files", shown(path));
  return listing;
}

}  // namespace feedline
