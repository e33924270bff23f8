#include "base/threads.h"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <utility>

namespace feedline {

void Threads::start(const char* name, std::function<void()> body) {
  members_.reserve(members_.size() + 1);
  auto status = std::make_shared<Status>();
  std::thread thread([status, body = std::move(body)] {
    own = status.get();
    body();
    status->state = State::kDone;
  });
  pthread_setname_np(thread.native_handle(), name);
  members_.push_back({std::move(status), std::move(thread)});
}

void Threads::join() {
  using std::chrono_literals::operator""ms, std::chrono_literals::operator""us;
  for (const Member& member : members_) member.status->is_awaited = true;
  // A transfer looks up once a second.
  const auto give_up = std::chrono::steady_clock::now() + 1500ms;
  for (auto& [status, thread] : members_) {
    std::atomic<State>& state = status->state;
    while (state != State::kDone && state != State::kLeftBehind) {
      State hung = State::kMayHang;
      const bool is_late = std::chrono::steady_clock::now() > give_up;
      if (is_late && state.compare_exchange_strong(hung, State::kLeftBehind)) break;
      std::this_thread::sleep_for(is_late ? 5ms : 100us);
    }
    state == State::kDone ? thread.join() : thread.detach();
  }
  members_.clear();
}

MayHang::MayHang() {
  if (Threads::own != nullptr) Threads::own->state = Threads::State::kMayHang;
}

MayHang::~MayHang() {
  if (Threads::own == nullptr) return;
  if (Threads::own->state.exchange(Threads::State::kRunning) != Threads::State::kLeftBehind) return;
  for (;;) pause();  // Even unwinding would touch what has been destroyed.
}

}  // namespace feedline
