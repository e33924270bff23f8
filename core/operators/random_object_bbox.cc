#include <algorithm>
#include <map>
#include <optional>

#include "base/limits.h"
#include "base/saturate.h"
#include "operators/shared/chances.h"
#include "operators/shared/mask_objects.h"

namespace feedline {
namespace {

enum class BoxFormat : std::uint8_t { kAnchorShape, kStartEnd, kBox };

BoxFormat box_format_of(const Arguments& arguments) {
  return static_cast<BoxFormat>(choice(arguments, "format", {"anchor_shape", "start_end", "box"}));
}

class RandomObjectBox final : public Operator {
 public:
  explicit RandomObjectBox(const Arguments& arguments)
      : background_(arguments.parameter("background")),
        classes_(arguments.parameter("classes")),
        weights_(arguments.parameter("class_weights")),
        chance_(arguments.parameter("foreground_prob")),
        least_(arguments.parameter("threshold")),
        format_(box_format_of(arguments)),
        has_background_(arguments.has("background")),
        ignores_class_(arguments.get<bool>("ignore_class")),
        gives_class_(arguments.get<bool>("output_class")) {
    if (arguments.has("k_largest"))
      require_within(1, INT64_MAX, most_ = arguments.get<std::int64_t>("k_largest"), "k_largest");
    if (ignores_class_ && (classes_.present() || weights_.present() || gives_class_)) {
      fail<ErrorKind::kValue>(
          "`ignore_class` cannot be combined with `classes`, `class_weights` or `output_class`");
    }
  }

  void run(Sample& sample) const override {
    const Tensor& mask = sample.input(0);
    Random random = sample.random();
    const std::int64_t background = background_of(sample);
    MaskObject chosen{background, Region::whole(mask.shape())};
    if (random.uniform() < chance_.scalar(sample)) {
      chosen = draw(find_objects(mask, background), background, sample, random).value_or(chosen);
    }
    std::vector<std::int64_t> first = chosen.box.first;
    const auto second =
        (format_ == BoxFormat::kAnchorShape ? chosen.box.within(chosen.box) : chosen.box).end;
    std::size_t output = 0;
    const auto give = [&](const std::vector<std::int64_t>& numbers, const Shape& shape) {
      std::ranges::transform(
          numbers, sample.allocate(output++, DType::kInt32, shape).values<std::int32_t>().begin(),
          saturate<std::int32_t, std::int64_t>);
    };
    if (format_ == BoxFormat::kBox) first.insert(first.end(), second.begin(), second.end());
    give(first, {std::ssize(first)});
    if (format_ != BoxFormat::kBox) give(second, {std::ssize(second)});
    if (gives_class_) give({chosen.label}, {});
  }

 private:
  std::int64_t background_of(const Sample& sample) const {
    const auto given = saturate<std::int64_t>(background_.scalar(sample));
    if (!classes_.present()) return given;
    const std::vector<double> classes = classes_.list(sample);
    if (std::ranges::count(classes, given) == 0) return given;
    if (has_background_)
      fail<ErrorKind::kValue>("the `background` {} is one of the `classes`", given);
    return saturate<std::int64_t>(std::ranges::min(classes) - 1);
  }

  /// Empty if every class counts alike.
  std::map<std::int64_t, double> weights_by_class(std::int64_t background,
                                                  const Sample& sample) const {
    const auto classes = classes_.present() ? classes_.list(sample) : std::vector<double>();
    const auto weights =
        weights_.present() ? weights_.list(sample) : std::vector(classes.size(), 1.0);
    if (classes_.present() && classes.size() != weights.size()) {
      fail<ErrorKind::kValue>("there are {} `classes` but {} `class_weights`", classes.size(),
                              weights.size());
    }
    std::map<std::int64_t, double> by_class;
    for (std::int64_t i = 0, next = 0; i < std::ssize(weights); ++i, ++next) {
      next += next == background;
      by_class[classes_.present() ? saturate<std::int64_t>(classes[i]) : next] += weights[i];
    }
    return by_class;
  }

  std::optional<MaskObject> draw(std::vector<MaskObject> objects, std::int64_t background,
                                 const Sample& sample, Random& random) const {
    const auto least = least_.present() ? least_.list(sample) : std::vector{0.0};
    std::map<std::int64_t, std::vector<MaskObject>> by_class;
    for (MaskObject& object : objects) {
      const Shape size = object.box.shape();
      bool is_large = true;
      for (int axis = 0, rank = static_cast<int>(size.rank()); axis < rank; ++axis) {
        is_large &= size[axis] >= for_channel("threshold", least, axis, rank);
      }
      if (is_large) by_class[ignores_class_ ? 0 : object.label].push_back(std::move(object));
    }
    auto given = weights_by_class(background, sample);
    std::vector<double> weights;
    weights.reserve(by_class.size());
    for (const auto& [label, own] : by_class)
      weights.push_back(classes_.present() || weights_.present() ? given[label] : 1);
    const Chances chances(weights, "class_weights");
    if (chances.total() == 0) return std::nullopt;

    std::vector<MaskObject>& own = std::next(by_class.begin(), chances.draw(random))->second;
    if (most_ < std::ssize(own)) {
      std::ranges::stable_sort(own, std::greater(), [](const MaskObject& object) {
        return object.box.shape().elements();
      });
    }
    return own[random.below(std::min(most_, std::ssize(own)))];
  }

  Parameter background_, classes_, weights_, chance_, least_;
  BoxFormat format_;
  std::int64_t most_ = INT64_MAX;
  bool has_background_, ignores_class_, gives_class_;
};

const Registration kRandomObjectBox({
    .name = "segmentation.random_object_bbox",
    .doc =
        "Draws a class that a mask has, and then one of its objects, which are elements joined by "
        "their faces. Gives the object's box (int32), or the whole mask's if there is none.",
    .arguments =
        {{.name = "foreground_prob",
          .type = ArgumentType::kFloat,
          .doc = "The chance of looking for an object at all.",
          .default_value = 1.0,
          .per_sample = true},
         {.name = "background",
          .type = ArgumentType::kInt,
          .doc = "The label that is no object.",
          .default_value = 0,
          .per_sample = true},
         {.name = "classes",
          .type = ArgumentType::kInts,
          .doc = "The labels to draw among. The default is all.",
          .per_sample = true},
         {.name = "class_weights",
          .type = ArgumentType::kFloats,
          .doc = "The relative chance of each of the `classes`, or else of the labels from 0 but "
                 "the background.",
          .per_sample = true},
         {.name = "ignore_class",
          .type = ArgumentType::kBool,
          .doc = "Whether all objects are equally likely, whatever their classes.",
          .default_value = false},
         {.name = "threshold",
          .type = ArgumentType::kInts,
          .doc = "The least extent of a box along each axis.",
          .per_sample = true},
         {.name = "k_largest",
          .type = ArgumentType::kInt,
          .doc = "Draws only among this many of the largest boxes."},
         {.name = "format",
          .type = ArgumentType::kString,
          .doc =
              R"("anchor_shape" and "start_end" give two outputs, and "box" joins the start and the end.)",
          .default_value = std::string("anchor_shape")},
         {.name = "output_class",
          .type = ArgumentType::kBool,
          .doc = "Whether to add an output with the object's label, or else the background's.",
          .default_value = false}},
    .hints = {"cache_objects"},
    .random = true,
    .count_outputs = [](const Arguments& arguments) -> std::size_t {
      return (box_format_of(arguments) == BoxFormat::kBox ? 1 : 2) +
             arguments.get<bool>("output_class");
    },
    .create = make<RandomObjectBox>,
});

}  // namespace
}  // namespace feedline
