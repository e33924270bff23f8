#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "engine/graph/operator.h"
#include "image/plan.h"

namespace feedline {

/// A tensor as images: one, a sequence's frames (F), a volume's slices (D), or both. The axes may
/// be in any order, and C may be absent.
class ImageStack {
 public:
  struct Size {
    int frames = 1, depth = 1;
    image::Extent extent;
    int channels = 1;
  };

  /// Without a layout, two axes are HW and three are HWC. Throws Error if it is no such tensor.
  explicit ImageStack(Tensor tensor);

  /// Allocates output 0, with this one's layout unless another is given.
  ImageStack allocate(Sample& sample, DType dtype, const Size& size,
                      std::string_view layout = {}) const;

  const Size& size() const { return size_; }
  DType dtype() const { return tensor_.dtype(); }
  const std::string& axes() const { return axes_; }
  bool has_depth() const { return axes_.find('D') != std::string::npos; }

  int count() const { return tensor_.bytes() == 0 ? 0 : size_.frames * size_.depth; }
  image::View at(int frame, int z) const;
  image::View operator[](int index) const { return at(index / size_.depth, index % size_.depth); }

 private:
  std::ptrdiff_t stride_of(char axis) const;

  Tensor tensor_;
  std::string axes_;
  Size size_;
};

/// Whether a tensor that is to hold images is something else than one of HWC or CHW.
bool is_stack(const Tensor& tensor);

/// Makes output 0 of input 0, by adding the same steps to the plan of each image. A single image
/// may come and go as a PendingImage.
void edit_images(Sample& sample, const std::function<void(image::Plan&)>& edit,
                 bool reverses_depth = false);

/// Fills a volume with sums of the slices that `filter_slice` makes of the source's. Unless one
/// slice is all that counts, it is given a float32 target, so that nothing is rounded twice.
void filter_volume(const ImageStack& source, const image::Taps& depth, const ImageStack& target,
                   const std::function<void(const image::View&, const image::View&)>& filter_slice);

}  // namespace feedline
