#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/process.h"
#include "feedline/error.h"
#include "fixtures/fuzzing/target.h"
#include "readers/shared/coco_file.h"
#include "readers/shared/json_records.h"

namespace feedline::fuzzing {
namespace {

/// The path of a file that holds `text` until the next call.
std::string stored(std::string_view text) {
  static const Descriptor kFile(memfd_create("coco", MFD_CLOEXEC));
  require(pwrite(kFile.get(), text.data(), text.size(), 0) == std::ssize(text) &&
              ftruncate(kFile.get(), std::ssize(text)) == 0,
          "the input can be stored");
  return fmt::format("/proc/self/fd/{}", kFile.get());
}

/// Nothing if the file is refused for its form.
std::optional<Texts> records_in(std::string_view text) try {
  Texts records;
  for_each_record(stored(text),
                  [&](const JsonRecord& record) { records.emplace_back(record.text); });
  return records;
} catch (const Error&) {
  return std::nullopt;
}

void check_records(std::string_view text) {
  if (!text.starts_with('{')) return;
  const auto records = records_in(text);
  // The other parser takes a NUL for the end, and has no limit on depth.
  const auto brackets = std::ranges::count(text, '[') + std::ranges::count(text, '{');
  if (text.find('\0') == std::string_view::npos && brackets <= 100 &&
      nlohmann::json::accept(text)) {
    require(records.has_value(), "an object that another parser takes is taken");
    for (const std::string& record : records.value_or(Texts{})) {
      require(nlohmann::json::accept(record), "each record of valid JSON is valid JSON");
    }
  }
  constexpr std::size_t kFirstRead = (1 << 18) - JsonRecord::kPadding;
  const std::size_t seam = std::hash<std::string_view>()(text) % std::min(text.size(), kFirstRead);
  require(records_in(std::string(kFirstRead - seam, ' ').append(text)) == records,
          "it does not matter where one read ends and the next begins");
}

bool accepts_coco(std::string_view text) {
  check_records(text);
  const std::string path = stored(text);
  CocoFile file;
  try {
    file = parse_coco(path);
  } catch (const Error& error) {
    require(std::string_view(error.what()).starts_with(path), "a refusal names the file");
    return false;
  }
  for (const CocoFile::Image& image : file.images) {
    require(!image.file_name.empty() && std::isfinite(image.width) && std::isfinite(image.height),
            "an image has a name and a finite size");
  }
  for (const CocoFile::Annotation& annotation : file.annotations) {
    for (const float value : annotation.box) require(std::isfinite(value), "a box is finite");
  }
  return true;
}

Texts coco_seeds() {
  return {
      R"({"info":{"url":"a\"]}"},"year":2017,"images":[{"file_name":"caf\u00e9.jpg","height":48,)"
      R"("width":64.0,"id":7}],"annotations":[{"segmentation":[[1.5,2,3e1,4]],"iscrowd":false,)"
      R"("image_id":7,"bbox":[1,2.5,3,4],"category_id":18}],"categories":[{"id":18,"name":"a"}]})",
      "\xEF\xBB\xBF{\r\n \"licenses\": [],\r\n \"images\": [{\"id\": 1.0, \"file_name\": \"a\"}]}"};
}

Texts coco_strings() { return {"", "7", R"(\u0000)", R"(\ud800)", R"(\\)"}; }

const Registration kCoco("coco", {accepts_coco, coco_seeds, coco_strings});

}  // namespace
}  // namespace feedline::fuzzing
