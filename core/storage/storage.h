#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer_pool.h"
#include "base/sample_limit.h"

namespace feedline {

struct ObjectInfo {
  std::uint64_t size = 0;
  /// Differs once the object has been changed or replaced.
  std::uint64_t version = 0;
  /// Whether the version rests on the size alone, and so may miss a change.
  bool is_version_weak = false;
};

/// Where some of a sample's bytes lie.
struct Part {
  /// A stretch of an object that holds many samples.
  struct Range {
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
    /// The object's, when its samples were listed.
    std::uint64_t version = 0;
  };

  std::string object;
  /// Without one, the part is the whole object.
  std::optional<Range> range;
};

/// A whole object that is not there.
class NoSuchObject : public BadSample {
 public:
  using BadSample::BadSample;
};

/// The one door to samples' bytes, and so to their faults. Its calls may block. Thread-safe.
class Storage {
 public:
  /// Gives room for this many bytes.
  using Allocate = std::function<std::byte*(std::size_t)>;

  virtual ~Storage() = default;

  /// Throws Error, naming the object.
  virtual ObjectInfo inspect(const std::string& object) = 0;
  /// Throws BadSample only if the part is a whole object, and that alone is missing or unusable.
  /// Any other failure is an Error, as is an object whose version is no longer the range's.
  virtual void read(const Part& part, const Allocate& allocate) = 0;
  /// The names of all that lies under a folder, relative to it. Only object stores can tell.
  virtual std::vector<std::string> list(const std::string& folder);
};

[[noreturn]] void fail_changed(std::string_view object);

/// The storage that has this object: local files, HTTP servers, S3, or one that is mounted.
std::shared_ptr<Storage> storage_of(std::string_view object);
/// From now on `storage` has the objects whose names start with `scheme` and "://". Null unmounts.
void mount(const std::string& scheme, std::shared_ptr<Storage> storage);

/// Bytes that share ownership of their memory.
struct Blob {
  std::shared_ptr<std::byte> data;
  std::size_t size = 0;

  std::string_view text() const { return {reinterpret_cast<const char*>(data.get()), size}; }
};

/// Reads a part from its storage, inside a MayHang. It takes copies, which outlive their owners.
Blob read_part(Part part, BufferPool buffers = {}, SampleLimit limit = {UINT64_MAX});

}  // namespace feedline
