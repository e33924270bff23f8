#include "scan/shards.h"

#include <memory>

#include "base/fail.h"
#include "readers/shared/records.h"
#include "readers/shared/tar_index.h"
#include "readers/shared/tf_example.h"

namespace feedline::scan {
namespace {

std::string image_in_example(std::string_view span, const std::string& feature) {
  auto features = parse_example(open_tfrecord(span));
  const auto& strings = features[feature].strings;
  if (strings.size() != 1) {
    fail_sample("its feature `{}` is not one string; name the image's with --image", feature);
  }
  return std::string(strings[0]);
}

std::string image_in_recordio(std::string_view span) {
  std::string joined;
  return std::string(split_image_record(open_recordio(span, joined)).image);
}

}  // namespace

std::optional<Shards> Shards::open(const std::vector<std::string>& paths, std::string_view start,
                                   const std::string& image) {
  constexpr std::size_t kTarMagicAt = 257;
  if (start.size() > kTarHeaderBytes && start.substr(kTarMagicAt).starts_with("ustar") &&
      start.find('\0') < kTarMagicAt) {
    const TarSelection selection{
        {image.empty() ? "jpg;jpeg;png;webp;avif;bmp;tif;tiff;jp2" : image},
        /*is_case_sensitive=*/false};
    return Shards(
        {paths, 1, [&](Shard& shard, std::size_t) { return index_tar(shard, selection); }},
        [](std::string_view span) { return std::string(span.substr(kTarHeaderBytes)); });
  }
  if (starts_as_tfrecord(start)) {
    return Shards({paths, 1, [](Shard& shard, std::size_t) { return index_tfrecord(shard); }},
                  [feature = image.empty() ? "image/encoded" : image](std::string_view span) {
                    return image_in_example(span, feature);
                  });
  }
  if (!starts_as_recordio(start)) return std::nullopt;
  return Shards({paths, 1, [](Shard& shard, std::size_t) { return index_recordio(shard); }},
                image_in_recordio);
}

Blob Shards::read_image(std::int64_t sample) const {
  const Blob span = read_part(samples_.locate(sample).at(0));
  const auto image = std::make_shared<std::string>(unwrap_(span.text()));
  return {{image, reinterpret_cast<std::byte*>(image->data())}, image->size()};
}

}  // namespace feedline::scan
