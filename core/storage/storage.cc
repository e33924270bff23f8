#include "storage/storage.h"

#include <map>
#include <mutex>
#include <utility>

#include "base/fail.h"
#include "base/threads.h"
#include "storage/files.h"

namespace feedline {
namespace {

struct Mounts {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<Storage>, std::less<>> by_scheme;
};

Mounts& mounts() {
  static Mounts& all = *new Mounts;  // A thread that was left behind may outlast the statics.
  return all;
}

/// Empty for a path.
std::string_view scheme_of(std::string_view object) {
  const std::size_t end = object.find('/');
  const bool is_url =
      end != std::string_view::npos && end > 1 && object.substr(end - 1).starts_with("://");
  return is_url ? object.substr(0, end - 1) : std::string_view();
}

}  // namespace

std::shared_ptr<Storage> storage_of(std::string_view object) {
  const std::string_view scheme = scheme_of(object);
  if (scheme.empty()) return {std::shared_ptr<Storage>(), &local_files()};
  const std::lock_guard lock(mounts().mutex);
  const auto mounted = mounts().by_scheme.find(scheme);
  if (mounted != mounts().by_scheme.end() && mounted->second) return mounted->second;
  // Only the scheme, since the rest may hold a password or a signature.
  fail("feedline cannot read {}:// addresses; copy or mount the data, and give its path", scheme);
}

void mount(const std::string& scheme, std::shared_ptr<Storage> storage) {
  const std::lock_guard lock(mounts().mutex);
  mounts().by_scheme[scheme] = std::move(storage);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the caller's may go while this hangs.
Blob read_part(Part part, BufferPool buffers, SampleLimit limit) {
  const MayHang scope;
  Blob blob;
  storage_of(part.object)->read(part, [&](std::size_t size) {
    limit.check(DType::kUInt8, {static_cast<std::int64_t>(size)});
    blob = {buffers.acquire(size), size};
    return blob.data.get();
  });
  return blob;
}

}  // namespace feedline
