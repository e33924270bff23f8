#include <fmt/format.h>

#include "feedline/error.h"
#include "fixtures/fuzzing/target.h"
#include "readers/shared/listing.h"

namespace feedline::fuzzing {
namespace {

std::string write_list(const Listing& listing, std::string_view gap, std::string_view line_end) {
  std::string text = "\xEF\xBB\xBF";
  for (std::size_t i = 0; i < listing.size(); ++i) {
    text += fmt::format("{}{}{}{}", listing.name(i), gap, listing.label(i), line_end);
  }
  return text;
}

bool accepts_file_list(std::string_view text) {
  Listing listing;
  try {
    listing = parse_file_list(text, "list.txt");
  } catch (const Error& error) {
    require(std::string_view(error.what()).starts_with("list.txt"), "a refusal names the file");
    return false;
  }
  for (std::size_t i = 0; i < listing.size(); ++i) {
    require(!listing.name(i).empty() && listing.label(i) >= 0, "each line has a name and a label");
  }
  const std::string clean = write_list(listing, " ", "\n");
  const Listing again = parse_file_list(write_list(listing, "\t ", " \r\n\r\n"), "list.txt");
  require(write_list(again, " ", "\n") == clean, "a list reads the same however it is saved");
  require(listing.size() == 0 || again.fingerprint() == listing.fingerprint(),
          "equal lists have equal fingerprints");
  return true;
}

Texts file_list_seeds() {
  return {"cats/1.jpg 0\ndogs/2.jpg 1\n",
          "\xEF\xBB\xBFmy café/a b.jpg\t2147483647\r\n\r\n/b.png  7\r"};
}

const Registration kFileList("file_list", {accepts_file_list, file_list_seeds});

}  // namespace
}  // namespace feedline::fuzzing
