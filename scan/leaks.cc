#include "scan/leaks.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "scan/lookalikes.h"
#include "scan/parallel.h"
#include "scan/same_picture.h"

namespace feedline::scan {
namespace {

/// Bounds the decoding in a data set whose pictures all look alike from afar.
constexpr std::size_t kMostCloseComparisons = 3;

/// A sample, upright or as its file stores it.
struct Pose {
  std::size_t sample = 0;
  bool as_stored = false;
};

std::vector<Pose> poses_of(const Split& split, std::size_t sample) {
  std::vector<Pose> poses{{sample, false}};
  if (split.thumbnails[sample].is_turned()) poses.push_back({sample, true});
  return poses;
}

Thumbnail::Levels levels_of(const Split& split, Pose pose) {
  const Thumbnail& thumbnail = split.thumbnails[pose.sample];
  return pose.as_stored ? thumbnail.as_stored() : thumbnail.upright;
}

Picture picture_of(const Split& split, Pose pose) {
  image::Extent extent = split.contents[pose.sample].extent;
  if (pose.as_stored && split.thumbnails[pose.sample].orientation.transpose) {
    std::swap(extent.width, extent.height);
  }
  return {split.data, pose.sample, pose.as_stored, extent};
}

/// Looks for copies among one split's samples. Any thread may search it.
class CopyFinder {
 public:
  CopyFinder(const Split& split, const ScanOptions& options) : split_(split) {
    for (std::size_t i = 0; i < split.contents.size(); ++i) {
      if (split.contents[i].decodes()) by_hash_.push_back(i);
    }
    std::ranges::stable_sort(by_hash_, {}, HashOf{split});
    const auto are_equal = [hash = HashOf{split}](std::size_t one, std::size_t other) {
      return hash(one) == hash(other);
    };
    by_hash_.erase(std::unique(by_hash_.begin(), by_hash_.end(), are_equal), by_hash_.end());
    if (split.thumbnails.empty()) return;

    std::vector<Thumbnail::Levels> thumbnails;
    thumbnails.reserve(by_hash_.size());
    for (const std::size_t sample : by_hash_) {
      for (const Pose pose : poses_of(split, sample)) {
        poses_.push_back(pose);
        thumbnails.push_back(levels_of(split, pose));
      }
    }
    lookalikes_.emplace(std::move(thumbnails), options);
  }

  /// For a sample of another split.
  std::optional<SharedImage> copy_of(const Split& from, std::size_t sample) const {
    const auto& hash = from.contents[sample].hash;
    const auto equal = std::ranges::lower_bound(by_hash_, hash, {}, HashOf{split_});
    if (equal != by_hash_.end() && split_.contents[*equal].hash == hash) {
      return SharedImage{sample, *equal, true};
    }
    if (!lookalikes_ || from.thumbnails.empty()) return {};
    for (const Pose pose : poses_of(from, sample)) {
      std::vector<Lookalikes::Match> matches = lookalikes_->of(levels_of(from, pose));
      std::ranges::stable_sort(matches, {}, &Lookalikes::Match::unshared_detail);
      matches.resize(std::min(matches.size(), kMostCloseComparisons));
      for (const Lookalikes::Match& match : matches) {
        const Pose other = poses_[match.position];
        if (is_same_picture(picture_of(from, pose), picture_of(split_, other))) {
          return SharedImage{sample, other.sample, false};
        }
      }
    }
    return {};
  }

 private:
  struct HashOf {
    const Split& split;
    const Content::Hash& operator()(std::size_t sample) const {
      return split.contents[sample].hash;
    }
  };

  const Split& split_;
  /// The first sample of each set with equal bytes.
  std::vector<std::size_t> by_hash_;
  /// By their positions in `lookalikes_`.
  std::vector<Pose> poses_;
  std::optional<Lookalikes> lookalikes_;
};

/// One copy for each sample of `from` that has any in `among` and is not to be skipped.
std::vector<SharedImage> copies_of(const Split& from, const std::vector<bool>& skipped,
                                   const Split& among, const ScanOptions& options) {
  const CopyFinder finder(among, options);
  std::vector<SharedImage> copies;
  std::mutex mutex;
  in_parallel(from.contents.size(), options, [&](std::size_t sample) {
    if (skipped[sample] || !from.contents[sample].decodes()) return;
    if (const auto copy = finder.copy_of(from, sample)) {
      const std::lock_guard lock(mutex);
      copies.push_back(*copy);
    }
  });
  return copies;
}

}  // namespace

std::vector<SharedImage> find_shared_images(const Split& first, const Split& second,
                                            const ScanOptions& options) {
  std::vector<SharedImage> shared =
      copies_of(first, std::vector<bool>(first.contents.size()), second, options);
  std::vector<bool> is_named(second.contents.size());
  for (const SharedImage& image : shared) is_named[image.other] = true;
  for (const SharedImage& image : copies_of(second, is_named, first, options)) {
    shared.push_back({image.other, image.sample, image.has_same_bytes});
  }
  std::ranges::sort(shared, {}, [](const SharedImage& e) { return std::pair(e.sample, e.other); });
  return shared;
}

}  // namespace feedline::scan
