#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

namespace feedline {

/// Tells whether an object was inherited through fork(). If so, the object must not take its locks,
/// because threads that do not exist in the child may hold them.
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
