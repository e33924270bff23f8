#include "base/threads.h"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <utility>

namespace feedline {

thread_local std::atomic<Threads::State>* Threads::own_state = nullptr;

void Threads::start(const char* name, std::function<void()> body) {
  members_.reserve(members_.size() + 1);
  auto state = std::make_shared<std::atomic<State>>(State::kRunning);
  std::thread thread([state, body = std::move(body)] {
    own_state = state.get();
    body();
    *state = State::kDone;
  });
  pthread_setname_np(thread.native_handle(), name);
  members_.push_back({std::move(state), std::move(thread)});
}

void Threads::join() {
  using std::chrono_literals::operator""ms, std::chrono_literals::operator""us;
  const auto give_up = std::chrono::steady_clock::now() + 500ms;
  for (auto& [state, thread] : members_) {
    while (*state != State::kDone && *state != State::kLeftBehind) {
      State hung = State::kMayHang;
      const bool is_late = std::chrono::steady_clock::now() > give_up;
      if (is_late && state->compare_exchange_strong(hung, State::kLeftBehind)) break;
      std::this_thread::sleep_for(is_late ? 5ms : 100us);
    }
    *state == State::kDone ? thread.join() : thread.detach();
  }
  members_.clear();
}

MayHang::MayHang() {
  if (Threads::own_state != nullptr) *Threads::own_state = Threads::State::kMayHang;
}

MayHang::~MayHang() {
  if (Threads::own_state == nullptr) return;
  if (Threads::own_state->exchange(Threads::State::kRunning) != Threads::State::kLeftBehind) return;
  for (;;) pause();  // Even unwinding would touch what has been destroyed.
}

}  // namespace feedline
