#include "feedline/transform.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "transforms/recipe.h"

namespace feedline {
namespace {

Tensor result_of(const transforms::Recipe& recipe, image::Plan source, std::uint64_t key) {
  Tensor result;
  recipe.run(std::move(source), Random(hash_of({key})), [&](const Shape& shape) {
    return (result = Tensor::allocate(recipe.dtype(), shape, "CHW")).data();
  });
  return result;
}

}  // namespace

Transform::Transform(std::string_view recipe)
    : recipe_(std::make_shared<const transforms::Recipe>(recipe)) {}

Tensor Transform::of_pixels(const TensorView& pixels, std::uint64_t key) const {
  const Shape& shape = pixels.shape;
  if (shape.rank() != 3 || std::ranges::max(shape) > image::kMaxPixels) {
    fail<ErrorKind::kValue>("expected an image of layout HWC, got shape {}", to_string(shape));
  }
  // A plan never writes to its source.
  auto* data = static_cast<std::byte*>(const_cast<void*>(pixels.data));
  const image::Extent extent{static_cast<int>(shape[1]), static_cast<int>(shape[0])};
  const auto view =
      image::View::interleaved(data, pixels.dtype, extent, static_cast<int>(shape[2]));
  return result_of(*recipe_, image::Plan(view), key);
}

Tensor Transform::of_file(std::span<const std::uint8_t> file, std::uint64_t key) const {
  return result_of(*recipe_, recipe_->open_as_pillow(file), key);
}

}  // namespace feedline
