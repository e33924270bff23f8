// The operators that run what feedline.compile makes of a torchvision transform.

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "gpu/failure.h"
#include "operators/shared/pending_image.h"
#include "storage/storage.h"
#include "transforms/recipe.h"

namespace feedline {
namespace {

using transforms::Recipe;

void run_recipe(const Recipe& recipe, image::Plan source, Random random, Sample& sample) {
  const auto allocate = [&](const Shape& shape) {
    return sample.allocate(0, recipe.dtype(), shape, "CHW").data();
  };
  recipe.run(std::move(source), random, allocate,
             [&](image::Plan& plan, std::span<const float> table) {
               return leave_to_gpu(sample, plan, {.dtype = recipe.dtype(), .planar = true}, table);
             });
}

class ApplyRecipe final : public Operator {
 public:
  explicit ApplyRecipe(const Arguments& arguments)
      : recipe_(arguments.get<std::string>("recipe")) {}

  Fusion fuses() const override { return {.takes = true}; }

  void run(Sample& sample) const override {
    const auto image = take_image(sample);
    run_recipe(recipe_, std::move(image->plan), sample.random(), sample);
  }

 private:
  Recipe recipe_;
};

const Registration kTransform({
    .name = "transform",
    .doc = "Applies a torchvision transform to a uint8 image, in Pillow's arithmetic. The result "
           "is CHW. To add it to a graph, call `feedline.compile(transform)` on a node.",
    .arguments = {{.name = "recipe",
                   .type = ArgumentType::kString,
                   .doc = "What `feedline.compile` has made of the transform.",
                   .required = true}},
    .random = true,
    .create = make<ApplyRecipe>,
});

/// The whole of an ImageFolder's `__getitem__`. Input 0 is a path, and input 1 the number of a
/// recipe and the key of its draws. Output 1 says whether it succeeded: the DataLoader does any
/// other sample again by itself, where Pillow may read it or raise what its users expect.
class LoadImage final : public Operator {
 public:
  explicit LoadImage(const Arguments& arguments) {
    for (const auto& json : arguments.get<std::vector<std::string>>("recipes")) {
      recipes_.emplace_back(json);
    }
  }

  void run(Sample& sample) const override {
    const auto path = image::as_text(sample.input(0).values<const std::uint8_t>());
    const auto numbers = sample.input(1).values<const std::uint64_t>();
    if (numbers.size() != 2) fail("expected a recipe's number and a key");
    const Recipe& recipe = recipes_.at(numbers[0]);
    bool& is_done = sample.allocate(1, DType::kBool, {}).values<bool>()[0];
    try {
      const Blob file = read_part({std::string(path)}, buffers_, {INT32_MAX});
      buffers_.trim();
      run_recipe(recipe, recipe.open_as_pillow(image::as_bytes(file.text())),
                 Random(hash_of({numbers[1]})), sample);
      is_done = true;
    } catch (const gpu::Failure&) {
      throw;
    } catch (const Error&) {
      sample.forward(0, Tensor::allocate(recipe.dtype(), {0, 0, 0}, "CHW"));
      is_done = false;
    }
  }

 private:
  mutable BufferPool buffers_;
  std::deque<Recipe> recipes_;
};

const Registration kLoadImage({
    .name = "_load_image",
    .doc = "Reads, decodes and transforms an image file, for feedline.DataLoader.",
    .min_inputs = 2,
    .max_inputs = 2,
    .arguments = {{.name = "recipes",
                   .type = ArgumentType::kStrings,
                   .doc = "What `feedline.compile` has made of each data set's transform.",
                   .required = true}},
    .count_outputs = [](const Arguments&) -> std::size_t { return 2; },
    .create = make<LoadImage>,
});

}  // namespace
}  // namespace feedline
