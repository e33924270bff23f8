#include "storage/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/context.h"
#include "base/fail.h"
#include "base/random.h"
#include "storage/url.h"

namespace feedline {
namespace {

/// Whether open() failed because of the one file, and not of the process or the storage.
bool is_fault_of_file(int error) {
  return error == ENOENT || error == ENOTDIR || error == ELOOP || error == ENAMETOOLONG ||
         error == EACCES || error == EPERM || error == ENXIO;
}

ObjectInfo info_of(const Descriptor& file, const std::string& path) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0) fail_system("open " + path);
  const auto size = static_cast<std::uint64_t>(status.st_size);
  return {size, hash_of({size, static_cast<std::uint64_t>(status.st_mtim.tv_sec),
                         static_cast<std::uint64_t>(status.st_mtim.tv_nsec)})};
}

class LocalFiles final : public Storage {
 public:
  ObjectInfo inspect(const std::string& path) override { return info_of(open_shard(path), path); }

  void read(const Part& part, const Allocate& allocate) override {
    if (!part.range) return read_file(part.object, allocate);
    const auto& path = part.object;
    const auto [offset, length, version] = *part.range;
    const Descriptor file = open_shard(path);
    std::byte* data = allocate(length);
    std::size_t done = 0;
    for (ssize_t count = 1; done < length && count > 0; done += count) {
      count = TEMP_FAILURE_RETRY(pread(file.get(), data + done, length - done, offset + done));
      if (count < 0) fail_system("read " + path);
    }
    // Afterwards, so that a change in the middle of the read shows too.
    if (info_of(file, path).version != version || done < length) fail_changed(path);
  }

 private:
  /// The loss of a file of many samples is never the fault of one.
  static Descriptor open_shard(const std::string& path) try {
    return open_file(path).descriptor;
  } catch (const BadSample& error) {
    throw Error(error.what());
  }
};

}  // namespace

Storage& local_files() {
  static Storage& files =
      *new LocalFiles;  // A thread that was left behind may outlast the statics.
  return files;
}

std::string path_under(const std::string& root, std::string_view name) {
  // A server's list must not name this machine's files.
  if (name.starts_with('/') && !scheme_of(root).empty()) {
    name.remove_prefix(std::min(name.find_first_not_of('/'), name.size()));
  }
  if (root.empty() || name.starts_with('/') || !scheme_of(name).empty()) return std::string(name);
  if (is_web_address(root)) return url_under(root, name);
  return fmt::format("{}{}{}", root, root.ends_with('/') ? "" : "/", name);
}

std::string folder_of(const std::string& path) {
  const std::size_t query =
      is_web_address(path) ? std::min(path.find('?'), path.size()) : path.size();
  return std::filesystem::path(path.substr(0, query)).parent_path().string() + path.substr(query);
}

OpenFile open_file(const std::string& path) {
  if (!scheme_of(path).empty()) fail("{} must be a local file; download it", shown(path));
  const auto open_with = [&](int flags) {
    return TEMP_FAILURE_RETRY(open(path.c_str(), O_RDONLY | O_CLOEXEC | flags));
  };
  // O_NONBLOCK, so that a named pipe is refused rather than waited for.
  int opened = open_with(O_NONBLOCK);
  // Another process, such as a file server, holds a lease on the file. The kernel limits the wait.
  if (opened < 0 && errno == EWOULDBLOCK) opened = open_with(0);
  Descriptor file(opened);
  if (!file && is_fault_of_file(errno)) {
    const bool is_absent = errno == ENOENT || errno == ENOTDIR;
    const auto reason =
        printable(fmt::format("cannot open {}: {}", path, std::generic_category().message(errno)));
    if (is_absent) throw NoSuchObject(reason);
    throw BadSample(reason);
  }
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) fail_system("open " + path);
  if (!S_ISREG(status.st_mode)) fail_sample("{} is not a regular file", path);
  if (status.st_size == 0) fail_sample("{} is empty", path);
  return {std::move(file), static_cast<std::size_t>(status.st_size)};
}

std::string read_start(const std::string& path) {
  std::string start(kStartBytes, '\0');
  const ssize_t count = pread(open_file(path).descriptor.get(), start.data(), start.size(), 0);
  if (count < 0) fail_system("read " + path);
  start.resize(count);
  return start;
}

void read_file(const std::string& path, const std::function<std::byte*(std::size_t)>& allocate) {
  const auto [file, size] = open_file(path);
  std::byte* data = nullptr;
  try {
    data = allocate(size);
  } catch (const Error& error) {
    rethrow_with_context(error, path);
  }
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), data + done, size - done));
    if (count < 0) fail_system("read " + path);
    if (count == 0) fail_sample("{} shrank while it was being read", path);
    done += static_cast<std::size_t>(count);
  }
}

}  // namespace feedline
