#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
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

/// One T for each process: a forked child leaves its parent's, and its locks, alone. None is ever
/// freed, as a thread that was left behind may use it. Thread-safe.
template <typename T>
T& of_this_process() {
  struct Tagged {
    ProcessTag process;
    T value;
  };
  static std::atomic<Tagged*> current{new Tagged};
  Tagged* found = current;
  if (found->process.inherited()) {
    auto own = std::make_unique<Tagged>();
    if (current.compare_exchange_strong(found, own.get())) found = own.release();
  }
  return found->value;
}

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
