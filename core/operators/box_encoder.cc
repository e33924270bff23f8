#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/fail.h"
#include "engine/graph/operator.h"
#include "operators/shared/boxes.h"

namespace feedline {
namespace {

using Floats = std::vector<double>;
using Row = std::array<float, 4>;

Row centre_and_size(const Box& box) {
  return {0.5F * (box.left + box.right), 0.5F * (box.top + box.bottom), box.width(), box.height()};
}

Row four_values(const Arguments& arguments, std::string_view name) {
  const auto& values = arguments.get<Floats>(name);
  if (values.size() != 4) {
    fail<ErrorKind::kValue>("`{}` needs 4 values, got {}", name, values.size());
  }
  Row row{};
  std::ranges::copy(values, row.begin());
  return row;
}

/// The bits of an IoU. It is never negative, so they sort in the same order, and compilers
/// vectorise the maximum of integers but not that of floats.
using Score = std::int32_t;
Score score_of(float overlap) { return std::bit_cast<Score>(overlap); }

class BoxEncoder final : public Operator {
 public:
  explicit BoxEncoder(const Arguments& arguments)
      : criteria_(static_cast<float>(arguments.get<double>("criteria"))),
        scale_(static_cast<float>(arguments.get<double>("scale"))),
        offset_(arguments.get<bool>("offset")),
        means_(four_values(arguments, "means")),
        stds_(four_values(arguments, "stds")) {
    if (!(0 <= criteria_ && criteria_ <= 1)) {
      fail<ErrorKind::kValue>("`criteria` must be from 0 to 1, got {}", criteria_);
    }
    if (std::ranges::count(stds_, 0) > 0) fail<ErrorKind::kValue>("`stds` must not hold a zero");
    const auto& anchors = arguments.get<Floats>("anchors");
    if (anchors.empty() || anchors.size() % 4 != 0) {
      fail<ErrorKind::kValue>("`anchors` needs 4 values for each anchor, got {}", anchors.size());
    }
    for (std::size_t i = 0; i < anchors.size(); ++i) {
      if (!std::isfinite(anchors[i])) {
        fail<ErrorKind::kValue>("anchor {} holds {}", i / 4, anchors[i]);
      }
      edges_[i % 4].push_back(static_cast<float>(anchors[i]));
    }
    unmatched_.resize(anchors.size() / 4);
    for (std::size_t i = 0; i < unmatched_.size() && !offset_; ++i) {
      unmatched_[i] = centre_and_size(anchor(i));
    }
  }

  void run(Sample& sample) const override {
    const auto corners = box_coordinates(sample.input(0));
    const auto labels = box_labels(sample.input(1), corners.size() / 4);
    const auto box = [&](std::size_t i) {
      return Box{corners[4 * i], corners[4 * i + 1], corners[4 * i + 2], corners[4 * i + 3]};
    };
    const std::int64_t count = std::ssize(unmatched_);
    std::vector<Score> best(count), scores(count);
    std::vector<std::int32_t> owners(count);
    for (std::int32_t i = 0; i < std::ssize(labels); ++i) {
      compete(box(i), i, scores.data(), best.data(), owners.data());
    }

    const auto rows = sample.allocate(0, DType::kFloat32, {count, 4}).values<float>();
    const auto classes = sample.allocate(1, DType::kInt32, {count}).values<std::int32_t>();
    std::memcpy(rows.data(), unmatched_.data(), rows.size_bytes());
    std::ranges::fill(classes, 0);
    for (std::int64_t i = 0; i < count; ++i) {
      if (std::bit_cast<float>(best[i]) <= criteria_) continue;
      std::ranges::copy(encode(box(owners[i]), anchor(i)), &rows[4 * i]);
      classes[i] = labels[owners[i]];
    }
  }

 private:
  Box anchor(std::size_t i) const {
    return {edges_[0][i], edges_[1][i], edges_[2][i], edges_[3][i]};
  }

  /// Assigns to a box every anchor that no earlier box overlaps more, and its own best anchor
  /// whatever the other boxes score there. Ties go to the last box and the last anchor.
  void compete(Box box, std::int32_t index, Score* __restrict scores, Score* __restrict best,
               std::int32_t* __restrict owners) const {
    const std::size_t count = unmatched_.size();
    Score top = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Score score = score_of(iou(box, anchor(i))), held = best[i];
      const std::int32_t owner = owners[i];
      scores[i] = score;
      owners[i] = score >= held ? index : owner;
      best[i] = std::max(score, held);
      top = std::max(top, score);
    }
    std::size_t claimed = count - 1;
    while (claimed > 0 && scores[claimed] != top) --claimed;
    best[claimed] = score_of(2);
    owners[claimed] = index;
  }

  Row encode(const Box& box, const Box& matched) const {
    Row row = centre_and_size(box);
    if (!offset_) return row;
    Row base = centre_and_size(matched);
    for (float& value : row) value *= scale_;
    for (float& value : base) value *= scale_;
    for (std::size_t i = 0; i < 4; ++i) {
      const float offset = i < 2 ? (row[i] - base[i]) / base[i + 2] : std::log(row[i] / base[i]);
      row[i] = (offset - means_[i]) / stds_[i];
    }
    return row;
  }

  float criteria_, scale_;
  bool offset_;
  Row means_, stds_;
  /// The anchors' four edges, each in its own array so that matching vectorises.
  std::array<std::vector<float>, 4> edges_;
  std::vector<Row> unmatched_;
};

const Registration kBoxEncoder({
    .name = "box_encoder",
    .doc = "Matches boxes (left, top, right, bottom) and their labels to anchors, as SSD does. "
           "Gives, for each anchor, its box as centre x, centre y, width, height, and its label. "
           "Each box also claims its best anchor, however poor. An anchor with no box keeps its "
           "own coordinates, and has the label 0.",
    .min_inputs = 2,
    .max_inputs = 2,
    .arguments = {{.name = "anchors",
                   .type = ArgumentType::kFloats,
                   .doc = "The left, top, right and bottom of each anchor, in one flat list.",
                   .required = true},
                  {.name = "criteria",
                   .type = ArgumentType::kFloat,
                   .doc = "An anchor takes its best box if their IoU is above this.",
                   .default_value = 0.5},
                  {.name = "offset",
                   .type = ArgumentType::kBool,
                   .doc = "Give the centre's shift over the anchor's size, and the logarithm of "
                          "the ratio of sizes; zeros for an anchor with no box.",
                   .default_value = false},
                  {.name = "means",
                   .type = ArgumentType::kFloats,
                   .doc = "Subtracted from the four offsets.",
                   .default_value = Floats{0, 0, 0, 0}},
                  {.name = "stds",
                   .type = ArgumentType::kFloats,
                   .doc = "What the four offsets are then divided by.",
                   .default_value = Floats{1, 1, 1, 1}},
                  {.name = "scale",
                   .type = ArgumentType::kFloat,
                   .doc = "Multiplies boxes and anchors before the offsets are taken.",
                   .default_value = 1.0}},
    .count_outputs = [](const Arguments&) { return std::size_t{2}; },
    .create = make<BoxEncoder>,
});

}  // namespace
}  // namespace feedline
