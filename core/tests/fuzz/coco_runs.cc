#include <algorithm>

#include "base/fail.h"
#include "fixtures/fuzzing/target.h"
#include "readers/shared/coco_mask.h"

namespace feedline::fuzzing {
namespace {

bool accepts_coco_runs(std::string_view input) try {
  const CocoMask mask{.runs = parse_coco_runs(input)};
  std::vector<std::int32_t> image(40);
  mask.paint(1, 5, 8, image);
  std::int64_t inside = 0;
  for (std::size_t i = 1; i < mask.runs.size(); i += 2) inside += mask.runs[i];
  require(std::ranges::count(image, 1) == inside, "every second run is painted");
  return true;
} catch (const Error&) {
  return false;
}

const Registration kCocoRuns("coco_runs", {accepts_coco_runs, [] {
                                             return Texts{"X1", "0X1", ":::0"};
                                           }});

}  // namespace
}  // namespace feedline::fuzzing
