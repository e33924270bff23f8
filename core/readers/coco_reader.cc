#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/context.h"
#include "base/fail.h"
#include "base/saturate.h"
#include "engine/graph/reader.h"
#include "readers/shared/coco_file.h"
#include "storage/files.h"
#include "storage/url.h"

namespace feedline {
namespace {

using Strings = std::vector<std::string>;

class CocoReader : public Reader {
 public:
  explicit CocoReader(const Arguments& arguments)
      : root_(arguments.get<std::string>("file_root")),
        path_(arguments.get<std::string>("annotations_file")),
        gives_ids_(arguments.get<bool>("image_ids")),
        gives_masks_(arguments.get<bool>("pixelwise_masks")) {
    CocoFile file = parse_coco(path_, gives_masks_);
    const bool remap = !arguments.get<bool>("avoid_class_remapping");
    for_each_bad_annotation(file, remap, [&](std::size_t index, const std::string& fault) {
      fail("{}, {}: {}. `feedline scan` lists all such annotations", path_,
           name_of_annotation(file, index), fault);
    });
    images_ = std::move(file.images);
    gather_objects(file, arguments);
    choose_samples(arguments);
  }

  std::int64_t size() const override { return std::ssize(samples_); }

  std::vector<Part> locate(std::int64_t index) const override {
    return {{path_under(root_, images_[samples_[index]].file_name)}};
  }

  void unpack(std::int64_t index, Parts& parts, Sample& sample) const override {
    const std::size_t image = samples_[index];
    try {
      sample.forward(0, parts.take(0));
    } catch (const Error& error) {
      rethrow_with_context(error, record(image));
    }
    const std::int64_t first = starts_[image], count = starts_[image + 1] - first;
    std::copy_n(boxes_.begin() + 4 * first, 4 * count,
                sample.allocate(1, DType::kFloat32, {count, 4}).values<float>().begin());
    std::copy_n(labels_.begin() + first, count,
                sample.allocate(2, DType::kInt32, {count}).values<std::int32_t>().begin());
    if (gives_masks_) give_mask(image, sample);
    if (gives_ids_) {
      sample.allocate(gives_masks_ ? 4 : 3, DType::kInt32, {1}).values<std::int32_t>()[0] =
          static_cast<std::int32_t>(images_[image].id);
    }
  }

  std::string describe(std::int64_t index) const override { return shown(locate(index)[0].object); }

  std::uint64_t fingerprint() const override {
    std::uint64_t hash = hash_of({hash_of_elements(boxes_), hash_of_elements(labels_)});
    for (const std::size_t image : samples_) {
      hash = hash_of({hash, hash_of_text(images_[image].file_name),
                      static_cast<std::uint64_t>(images_[image].id),
                      static_cast<std::uint64_t>(starts_[image])});
    }
    return hash;
  }

 private:
  std::string record(std::size_t image) const {
    return fmt::format("{}, image with id {}", path_, images_[image].id);
  }

  void give_mask(std::size_t image, Sample& sample) const try {
    const auto width = saturate<std::int32_t>(images_[image].width),
               height = saturate<std::int32_t>(images_[image].height);
    if (width < 1 || height < 1) fail(R"(`pixelwise_masks` needs a positive "width" and "height")");
    const auto pixels =
        sample.allocate(3, DType::kInt32, {height, width, 1}, "HWC").values<std::int32_t>();
    std::ranges::fill(pixels, 0);
    for (std::int64_t at = starts_[image]; at < starts_[image + 1]; ++at)
      masks_[at].paint(labels_[at], width, height, pixels);
  } catch (const Error& error) {
    rethrow_with_context(error, record(image));
  }

  /// Sorts the images by id, and returns where each id went.
  std::unordered_map<std::int64_t, std::size_t> sort_images() {
    std::ranges::sort(images_, {}, &CocoFile::Image::id);
    std::unordered_map<std::int64_t, std::size_t> positions(images_.size());
    for (std::size_t i = 0; i < images_.size(); ++i) {
      if (!positions.emplace(images_[i].id, i).second) {
        fail("{}: both {:?} and {:?} have this id; give each its own", record(i),
             images_[i - 1].file_name, images_[i].file_name);
      }
      if (gives_ids_ && !std::in_range<std::int32_t>(images_[i].id)) {
        fail("{}: `image_ids` needs ids that fit in 32 bits", record(i));
      }
    }
    return positions;
  }

  /// Groups the boxes and labels by image, as they will be delivered.
  void gather_objects(CocoFile& file, const Arguments& arguments) {
    const auto positions = sort_images();
    const auto least = static_cast<float>(arguments.get<double>("size_threshold"));
    const bool crowds = arguments.get<bool>("include_iscrowd");
    const auto for_each_kept = [&](const auto& visit) {
      for (std::size_t index = 0; index < file.annotations.size(); ++index) {
        const CocoFile::Annotation& object = file.annotations[index];
        if (object.box[2] < least || object.box[3] < least) continue;
        if (object.is_crowd && !crowds) continue;
        visit(index, positions.at(object.image_id));
      }
    };

    starts_.resize(images_.size() + 1);
    for_each_kept([&](std::size_t /*index*/, std::size_t image) { ++starts_[image + 1]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    labels_.resize(starts_.back());
    boxes_.resize(4 * labels_.size());
    masks_.resize(gives_masks_ ? labels_.size() : 0);

    std::unordered_map<std::int32_t, std::int32_t> ranks;
    for (std::int32_t rank = 0; const std::int32_t id : file.category_ids) {
      ranks.emplace(id, ++rank);
    }
    const bool remap = !arguments.get<bool>("avoid_class_remapping");
    const bool ltrb = arguments.get<bool>("ltrb"), ratio = arguments.get<bool>("ratio");
    std::vector<std::int64_t> next = starts_;
    for_each_kept([&](std::size_t index, std::size_t image) {
      const CocoFile::Annotation& object = file.annotations[index];
      const float width = ratio ? images_[image].width : 1;
      const float height = ratio ? images_[image].height : 1;
      if (width <= 0 || height <= 0) {
        fail(R"({}: `ratio` needs a positive "width" and "height")", record(image));
      }
      const auto [x, y, w, h] = object.box;
      const std::int64_t at = next[image]++;
      std::ranges::copy(std::array{x / width, y / height, (ltrb ? x + w : w) / width,
                                   (ltrb ? y + h : h) / height},
                        &boxes_[4 * at]);
      labels_[at] = remap ? ranks.at(object.category_id) : object.category_id;
      if (gives_masks_) masks_[at] = std::move(file.masks[index]);
    });
  }

  void choose_samples(const Arguments& arguments) {
    if (arguments.has("images")) {
      std::unordered_map<std::string_view, std::size_t> named(images_.size());
      constexpr std::size_t kSeveral = SIZE_MAX;
      for (std::size_t i = 0; i < images_.size(); ++i) {
        const auto [entry, is_first] = named.emplace(images_[i].file_name, i);
        if (!is_first) entry->second = kSeveral;
      }
      for (const std::string& name : arguments.get<Strings>("images")) {
        const auto found = named.find(name);
        if (found == named.end()) {
          fail("`images` has {:?}, which is no image's \"file_name\" in {}", name, path_);
        }
        if (found->second == kSeveral) {
          fail("`images` has {:?}, which is the \"file_name\" of several images in {}; merge them",
               name, path_);
        }
        samples_.push_back(found->second);
      }
      if (samples_.empty()) fail("`images` is empty");
    } else {
      samples_.resize(images_.size());
      std::iota(samples_.begin(), samples_.end(), 0);
    }
    if (arguments.get<bool>("skip_empty")) {
      std::erase_if(samples_, [&](std::size_t i) { return starts_[i] == starts_[i + 1]; });
      if (samples_.empty()) fail("`skip_empty` leaves none of the images of {}", path_);
    }
  }

  std::string root_, path_;
  bool gives_ids_, gives_masks_;
  std::vector<CocoFile::Image> images_;
  /// Image i has the objects from starts_[i] up to starts_[i + 1].
  std::vector<std::int64_t> starts_;
  std::vector<float> boxes_;
  std::vector<std::int32_t> labels_;
  std::vector<CocoMask> masks_;
  /// Positions in images_.
  std::vector<std::size_t> samples_;
};

const Registration kCocoReader(reader_schema({
    .name = "readers.coco",
    .doc = "Reads a COCO detection data set, in the order of the images' ids. Gives each image's "
           "encoded bytes (uint8), its boxes (float32, shape [n, 4]) and their labels (int32, "
           "shape [n]), where n may be 0.",
    .aliases = {"coco_reader"},
    .arguments =
        {{.name = "file_root",
          .type = ArgumentType::kString,
          .doc = "The folder that the images' file names are relative to.",
          .required = true,
          .locates = true},
         {.name = "annotations_file",
          .type = ArgumentType::kString,
          .doc = "The JSON file that lists the images, annotations and categories.",
          .required = true,
          .locates = true},
         {.name = "images",
          .type = ArgumentType::kStrings,
          .doc = "Read only the images with these file names, in this order, repeats included.",
          .locates = true},
         {.name = "ltrb",
          .type = ArgumentType::kBool,
          .doc = "Give boxes as left, top, right, bottom, instead of x, y, width, height.",
          .default_value = false},
         {.name = "ratio",
          .type = ArgumentType::kBool,
          .doc = "Divide boxes by the width and height that the file gives for their image.",
          .default_value = false},
         {.name = "size_threshold",
          .type = ArgumentType::kFloat,
          .doc = "Drop boxes whose width or height is below this many pixels.",
          .default_value = 0.1},
         {.name = "include_iscrowd",
          .type = ArgumentType::kBool,
          .doc = "Keep the boxes of crowds.",
          .default_value = true},
         {.name = "skip_empty",
          .type = ArgumentType::kBool,
          .doc = "Leave out the images that are left with no box.",
          .default_value = false},
         {.name = "avoid_class_remapping",
          .type = ArgumentType::kBool,
          .doc = "Label a box with its category's id. Otherwise the label is the category's "
                 "position in the file, from 1.",
          .default_value = false},
         {.name = "pixelwise_masks",
          .type = ArgumentType::kBool,
          .doc = "Give a fourth output (int32, HWC) with the largest label among the objects at "
                 "each pixel, or 0.",
          .default_value = false},
         {.name = "image_ids",
          .type = ArgumentType::kBool,
          .doc = "Give the image's id (int32, shape [1]) as the last output.",
          .default_value = false,
          .alias = "save_img_ids"}},
    .count_outputs = [](const Arguments& arguments) -> std::size_t {
      return 3 + arguments.get<bool>("pixelwise_masks") + arguments.get<bool>("image_ids");
    },
    .create = make<CocoReader>,
}));

}  // namespace
}  // namespace feedline
