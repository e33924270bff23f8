#include "operators/shared/decoding.h"

#include "base/fail.h"
#include "image/jpeg/index_store.h"

namespace feedline {

ArgumentList Decoding::arguments() {
  return {
      {.name = "output_type",
       .type = ArgumentType::kColorSpace,
       .doc = "The colour space of the result. ANY_DATA keeps the file's channels, alpha included.",
       .default_value = ColorSpace::kRgb},
      {.name = "adjust_orientation",
       .type = ArgumentType::kBool,
       .doc = "Whether to turn the image upright, as its EXIF orientation says.",
       .default_value = true},
      {.name = "max_pixels",
       .type = ArgumentType::kInt,
       .doc = "An image with more pixels than this is an error, before memory is set aside for it.",
       .default_value = image::kMaxPixels},
  };
}

std::vector<std::string> Decoding::hints() {
  return {"affine",
          "cache_batch_copy",
          "cache_debug",
          "cache_size",
          "cache_threshold",
          "cache_type",
          "device_memory_padding",
          "device_memory_padding_jpeg2k",
          "host_memory_padding",
          "host_memory_padding_jpeg2k",
          "hw_decoder_load",
          "hybrid_huffman_threshold",
          "memory_stats",
          "preallocate_height_hint",
          "preallocate_width_hint",
          "split_stages",
          "use_chunk_allocator"};
}

Decoding::Decoding(const Arguments& arguments)
    : options_{.color = arguments.get<ColorSpace>("output_type"),
               .adjust_orientation = arguments.get<bool>("adjust_orientation"),
               .max_pixels = arguments.get<std::int64_t>("max_pixels"),
               .on_gpu = arguments.on_gpu()} {
  image::jpeg::IndexStore::configured_cap();  // A bad setting is refused before the first sample.
}

std::unique_ptr<PendingImage> Decoding::open(const Sample& sample) const {
  const Tensor& file = sample.input(0);
  if (file.dtype() != DType::kUInt8 || file.shape().rank() != 1) {
    fail("expected the bytes of an image file as a 1-D uint8 array, got {} of shape {}",
         name_of(file.dtype()), to_string(file.shape()));
  }
  return std::make_unique<PendingImage>(
      image::Plan(std::make_unique<image::Decoder>(file.values<const std::uint8_t>(), options_)));
}

}  // namespace feedline
