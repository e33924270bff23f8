#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "feedline/export.h"
#include "scan/jpeg_index.h"

namespace feedline {

enum class Problem : std::uint8_t {
  kMissing,
  kCutOff,
  kUnreadable,
  kWrongSize,
  kBoxOutside,
  /// A COCO annotation of a missing image, a negative size or an unknown category.
  kBadAnnotation,
  /// A copy of a file, where the copies' labels are not all the same.
  kConflictingLabels,
  kDuplicate,
  kWrongSuffix,
  kEmptyClass,
  /// An image under a folder that the file reader would not take by default.
  kLeftOut,
};

struct Finding {
  /// A file's name as the data set gives it, a class, or an annotation.
  std::string name;
  std::string detail;
  /// For a copy, the name of the file that it equals.
  std::string same_as;
};

/// An image that two splits share. Its names live as long as their scans.
struct Leak {
  std::string_view name, later_name;
  /// Otherwise it is the same picture, saved in another way.
  bool has_same_bytes = false;
};

struct ScanSource {
  /// A folder of classes, a file list, a COCO file or a pattern of shards, told by content. If no
  /// class has a sample, the folder's own images are the samples, all with the label 0.
  std::string path;
  /// What a file's names are relative to. The default is its folder.
  std::string root;
  /// Where a shard's sample has its image: a tar member's extensions, or a TFRecord's feature.
  std::string image;
  /// As set_python_for_s3, which does not reach this library.
  std::string python_for_s3;
};

/// Its callbacks run on the calling thread, and are not kept afterwards.
struct ScanOptions {
  std::size_t threads = 1;
  /// By default, the decoder's own.
  std::optional<std::int64_t> max_pixels;
  /// As Hooks::around_wait.
  std::function<void(const std::function<void()>& wait)> around_wait;
  /// Told several times a second how many files are done. What it throws ends the run.
  std::function<void(std::size_t done, std::size_t total)> on_progress;
  /// Whether Scan::run keeps the thumbnails by which Scan::find_leaks knows a picture saved again.
  bool finds_resaved = false;
  /// If given, Scan::run adds each sample that decodes to it.
  JpegIndex* index = nullptr;
};

/// Finds what is wrong with a data set of images, before a training run does. Not thread-safe.
class FEEDLINE_EXPORT Scan {
 public:
  /// Lists the samples, as a reader would.
  explicit Scan(const ScanSource& source);
  ~Scan();

  /// "folder", "flat-folder", "list", "coco" or "shards".
  std::string kind() const;
  /// Without any password or query.
  std::string root() const;
  std::size_t samples() const;

  /// Decodes every sample whole. Call it once, and before what follows.
  void run(const ScanOptions& options);

  /// Finds the samples that a later split has too, and leaves them out of this one's clean list.
  /// Each such file of either split is named at least once. Both scans must have run.
  std::vector<Leak> find_leaks(const Scan& later, const ScanOptions& options);

  std::uint64_t bytes_read() const;
  std::size_t count(Problem problem) const;
  /// In the data set's order.
  Finding finding(Problem problem, std::size_t index) const;

  /// Gives `write` each line of a file list of the samples that decode, with one of each set of
  /// copies or none if their labels differ. Returns their number. The names suit a list that the
  /// caller stores at `path`. Throws Error for COCO images and for shards.
  std::size_t write_clean_list(const std::string& path,
                               const std::function<void(std::string_view)>& write) const;

 private:
  struct FEEDLINE_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace feedline
