#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

namespace feedline {

/// Remembers the process that made it. A forked child inherits mutexes that other threads held, so
/// an object must not take its locks there.
class ProcessTag {
 public:
  ProcessTag();
  bool inherited() const;

 private:
  std::uint64_t forks_;
};

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// Throws an Error that says "cannot <action>: <what errno means>".
[[noreturn]] void fail_system(std::string_view action);

}  // namespace feedline
