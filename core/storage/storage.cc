#include "storage/storage.h"

#include <map>
#include <mutex>
#include <utility>

#include "base/fail.h"
#include "base/threads.h"
#include "storage/files.h"
#include "storage/http.h"
#include "storage/s3.h"
#include "storage/url.h"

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

}  // namespace

std::shared_ptr<Storage> storage_of(std::string_view object) {
  const std::string_view scheme = scheme_of(object);
  if (scheme.empty()) return {std::shared_ptr<Storage>(), &local_files()};
  if (is_web_address(object)) return {std::shared_ptr<Storage>(), &http_servers()};
  if (scheme == "s3") return {std::shared_ptr<Storage>(), &s3_buckets()};
  const std::lock_guard lock(mounts().mutex);
  const auto mounted = mounts().by_scheme.find(scheme);
  if (mounted != mounts().by_scheme.end() && mounted->second) return mounted->second;
  // Only the scheme, since the rest may hold a password or a signature.
  fail("feedline cannot read {}:// addresses; mount the data, or give https:// or s3:// ones",
       scheme);
}

std::vector<std::string> Storage::list(const std::string& folder) {
  fail("{} cannot be listed; name its files with `file_list` or `files`", shown(folder));
}

void fail_changed(std::string_view object) {
  fail("{} has changed since its samples were listed; leave the data alone during a run",
       shown(object));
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
