#include "readers/coco_file.h"

// Without the conversions that throw, so that no error gets past without its record's name.
#define SIMDJSON_EXCEPTIONS 0
#include <simdjson.h>

#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "readers/json_records.h"

namespace feedline {
namespace {

namespace json = simdjson::ondemand;

static_assert(JsonRecord::kPadding >= simdjson::SIMDJSON_PADDING);

/// The members of one record, each parsed only when asked for: polygons are most of a file. Asking
/// in the order in which COCO writes them passes over the record once.
class Members {
 public:
  Members(json::parser& parser, std::string_view text) {
    check(parser.iterate(text, text.size() + JsonRecord::kPadding).get(document_));
    if (document_.get_object().get(object_) != simdjson::SUCCESS) fail("it must be an object");
  }

  std::optional<json::value> find(std::string_view key) {
    json::value value;
    const auto error = object_.find_field_unordered(key).get(value);
    if (error == simdjson::NO_SUCH_FIELD) return std::nullopt;
    check(error);
    return value;
  }

  json::value get(std::string_view key) {
    const auto value = find(key);
    if (!value) fail("it has no \"{}\"", key);
    return *value;
  }

  template <typename T>
  T integer(std::string_view key) {
    json::value value = get(key);
    std::int64_t whole = 0;
    if (value.get(whole) != simdjson::SUCCESS) {
      double real = 0;  // Tables write 7 as 7.0.
      if (value.get(real) != simdjson::SUCCESS || real != std::trunc(real) ||
          std::abs(real) > 0x1p53) {
        fail("\"{}\" must be an integer", key);
      }
      whole = static_cast<std::int64_t>(real);
    }
    if (!std::in_range<T>(whole)) fail("\"{}\" does not fit in {} bits", key, 8 * sizeof(T));
    return static_cast<T>(whole);
  }

  /// Zero if it is absent or null.
  float number(std::string_view key) {
    auto value = find(key);
    float result = 0;
    if (!value || read(*value, result)) return result;
    bool flag = false;
    if (value->is_null().get(flag) == simdjson::SUCCESS && flag) return 0;
    if (value->get(flag) != simdjson::SUCCESS) fail("\"{}\" must be a number", key);
    return flag ? 1 : 0;
  }

  std::string path(std::string_view key) {
    std::string_view text;
    if (get(key).get(text) != simdjson::SUCCESS || text.empty() ||
        text.find('\0') != std::string_view::npos) {
      fail("\"{}\" must be a path", key);
    }
    return std::string(text);
  }

  std::array<float, 4> box(std::string_view key) {
    std::array<float, 4> box{};
    std::size_t count = 0;
    json::array list;
    if (get(key).get(list) == simdjson::SUCCESS) {
      for (auto element : list) {
        json::value value;
        if (count == box.size() || element.get(value) != simdjson::SUCCESS ||
            !read(value, box[count++])) {
          count = 0;
          break;
        }
      }
    }
    if (count != box.size()) fail("\"{}\" must be four finite numbers: x, y, width, height", key);
    return box;
  }

 private:
  static void check(simdjson::error_code error) {
    if (error != simdjson::SUCCESS) fail("it is not valid JSON: {}", error_message(error));
  }

  static bool read(json::value& value, float& result) {
    double real = 0;
    if (value.get(real) != simdjson::SUCCESS) return false;
    if (std::abs(real) > std::numeric_limits<float>::max()) return false;
    result = static_cast<float>(real);
    return true;
  }

  json::document document_;
  json::object object_;
};

void add(const JsonRecord& record, json::parser& parser, CocoFile& file) {
  if (record.list == "annotations") {
    Members members(parser, record.text);
    CocoFile::Annotation& annotation = file.annotations.emplace_back();
    annotation.is_crowd = members.number("iscrowd") != 0;
    annotation.image_id = members.integer<std::int64_t>("image_id");
    annotation.box = members.box("bbox");
    annotation.category_id = members.integer<std::int32_t>("category_id");
  } else if (record.list == "images") {
    Members members(parser, record.text);
    CocoFile::Image& image = file.images.emplace_back();
    image.file_name = members.path("file_name");
    image.height = members.number("height");
    image.width = members.number("width");
    image.id = members.integer<std::int64_t>("id");
  } else if (record.list == "categories") {
    file.category_ids.push_back(Members(parser, record.text).integer<std::int32_t>("id"));
  }
}

}  // namespace

CocoFile parse_coco(const std::string& path) {
  CocoFile file;
  json::parser parser;
  for_each_record(path, [&](const JsonRecord& record) {
    try {
      add(record, parser, file);
    } catch (const Error& error) {
      fail("{}, \"{}\"[{}]: {}", path, record.list, record.index, error.what());
    }
  });
  if (file.images.empty()) fail("{} is not a COCO annotation file: it lists no \"images\"", path);
  return file;
}

}  // namespace feedline
