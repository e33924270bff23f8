#include "readers/shared/coco_file.h"

// Turns off simdjson's throwing conversions, so that every error is ours and names its record.
#define SIMDJSON_EXCEPTIONS 0
#include <simdjson.h>

#include <cmath>
#include <limits>
#include <optional>
#include <unordered_set>
#include <utility>

#include "base/fail.h"
#include "readers/shared/json_records.h"

namespace feedline {
namespace {

namespace json = simdjson::ondemand;

static_assert(JsonRecord::kPadding >= simdjson::SIMDJSON_PADDING);

/// The members of one record. They are parsed on demand, because most of a file is polygons that
/// are not needed. Asking for them in the order that COCO writes them reads the record once.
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
      double real = 0;  // Data frame libraries write 7 as 7.0.
      if (value.get(real) != simdjson::SUCCESS || real != std::trunc(real) ||
          std::abs(real) > 0x1p53) {
        fail("\"{}\" must be an integer", key);
      }
      whole = static_cast<std::int64_t>(real);
    }
    if (!std::in_range<T>(whole)) fail("\"{}\" does not fit in {} bits", key, 8 * sizeof(T));
    return static_cast<T>(whole);
  }

  /// Returns zero if the member is absent or null. A bool counts as 0 or 1.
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

  CocoMask mask(std::string_view key) {
    json::value value = get(key);
    CocoMask mask;
    if (json::array polygons; value.get(polygons) == simdjson::SUCCESS) {
      for (auto polygon : polygons) {
        const auto numbers = numbers_in(polygon, -CocoMask::kFarthest, CocoMask::kFarthest);
        if (numbers.size() % 2 != 0) fail("a polygon must have an x and a y for each corner");
        mask.polygons.emplace_back(numbers.begin(), numbers.end());
      }
      return mask;
    }
    auto counts = value.find_field_unordered("counts");
    if (std::string_view text; counts.get(text) == simdjson::SUCCESS)
      return {.runs = parse_coco_runs(text)};
    const auto runs = numbers_in(counts, 0, UINT32_MAX);
    return {.runs = {runs.begin(), runs.end()}};
  }

 private:
  static std::vector<double> numbers_in(simdjson::simdjson_result<json::value>& value, double least,
                                        double most) {
    json::array list;
    if (value.get(list) != simdjson::SUCCESS)
      fail(R"("segmentation" must be a list of polygons, or have "counts")");
    std::vector<double> numbers;
    for (auto element : list) {
      double& number = numbers.emplace_back();
      if (element.get(number) != simdjson::SUCCESS || number < least || number > most) {
        fail(R"("segmentation" must have numbers from {} to {})", least, most);
      }
    }
    return numbers;
  }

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

void add(const JsonRecord& record, json::parser& parser, bool with_masks, CocoFile& file) {
  if (record.list == "annotations") {
    Members members(parser, record.text);
    CocoFile::Annotation& annotation = file.annotations.emplace_back();
    if (with_masks) file.masks.push_back(members.mask("segmentation"));
    annotation.is_crowd = members.number("iscrowd") != 0;
    annotation.image_id = members.integer<std::int64_t>("image_id");
    annotation.box = members.box("bbox");
    annotation.category_id = members.integer<std::int32_t>("category_id");
    if (auto id = members.find("id"); id && id->get(annotation.id) != simdjson::SUCCESS) {
      annotation.id = -1;
    }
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

CocoFile parse_coco(const std::string& path, bool with_masks) {
  CocoFile file;
  json::parser parser;
  for_each_record(path,
                  [&](const JsonRecord& record) {
                    try {
                      add(record, parser, with_masks, file);
                    } catch (const Error& error) {
                      fail("{}, \"{}\"[{}]: {}", path, record.list, record.index, error.what());
                    }
                  },
                  {"images", "annotations", "categories"});
  if (file.images.empty()) fail("{} is not a COCO annotation file: it lists no \"images\"", path);
  std::unordered_set<std::int32_t> seen;
  for (std::size_t i = 0; i < file.category_ids.size(); ++i) {
    if (seen.insert(file.category_ids[i]).second) continue;
    fail(R"({}, "categories"[{}]: an earlier category has the id {} too; give each its own)", path,
         i, file.category_ids[i]);
  }
  return file;
}

std::string name_of_annotation(const CocoFile& file, std::size_t index) {
  const std::int64_t id = file.annotations[index].id;
  return fmt::format(R"("annotations"[{}]{})", index, id < 0 ? "" : fmt::format(", id {}", id));
}

void for_each_bad_annotation(const CocoFile& file, bool needs_categories,
                             const std::function<void(std::size_t, const std::string&)>& visit) {
  std::unordered_set<std::int64_t> images(file.images.size());
  for (const CocoFile::Image& image : file.images) images.insert(image.id);
  const std::unordered_set categories(file.category_ids.begin(), file.category_ids.end());
  const bool any_category_goes = categories.empty() && !needs_categories;
  for (std::size_t i = 0; i < file.annotations.size(); ++i) {
    const CocoFile::Annotation& object = file.annotations[i];
    if (!images.contains(object.image_id)) {
      visit(i,
            fmt::format(R"(no image has the id {}; add it to "images", or remove the annotation)",
                        object.image_id));
    } else if (object.box[2] < 0 || object.box[3] < 0) {
      visit(i, fmt::format(R"(its size is {}x{}; "bbox" must be x, y, width, height, from the top )"
                           "left corner",
                           object.box[2], object.box[3]));
    } else if (!any_category_goes && !categories.contains(object.category_id)) {
      visit(i, fmt::format(R"(no category has the id {}; add it to "categories", or remove the )"
                           "annotation",
                           object.category_id));
    }
  }
}

}  // namespace feedline
