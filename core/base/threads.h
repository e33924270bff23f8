#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

namespace feedline {

/// Threads that end with their owner, even if one hangs in the kernel, as on a lost mount.
class Threads {
 public:
  Threads() = default;
  ~Threads() { join(); }
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  /// Throws std::system_error if no thread can be had. `name` has at most 15 characters.
  void start(const char* name, std::function<void()> body);
  std::size_t size() const { return members_.size(); }
  /// Waits for the bodies to return, which the owner must have told them to. It leaves behind any
  /// that is still in a MayHang after a moment: that thread never runs on from there.
  void join();
  /// Whether the calling thread's owner is waiting for it, so that a long wait should be given up.
  static bool is_awaited() { return own != nullptr && own->is_awaited; }

 private:
  friend class MayHang;
  enum class State : std::uint8_t { kRunning, kMayHang, kLeftBehind, kDone };
  struct Status {
    std::atomic<State> state{State::kRunning};
    std::atomic<bool> is_awaited{false};
  };
  struct Member {
    std::shared_ptr<Status> status;
    std::thread thread;
  };

  static inline thread_local Status* own = nullptr;
  std::vector<Member> members_;
};

/// A scope whose calls may never return. Code in it must use only what it owns or shares, since the
/// thread's owner may be destroyed meanwhile. On other threads than those of Threads it does
/// nothing.
class MayHang {
 public:
  MayHang();
  ~MayHang();
  MayHang(const MayHang&) = delete;
  MayHang& operator=(const MayHang&) = delete;
};

}  // namespace feedline
