// Valgrind 3.19 lacks pidfd_open, without which no worker starts, so `feedline bench gate` preloads
// this library there. An eventfd stands in, which becomes readable when a child process ends.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <thread>

namespace {

int watch(pid_t pid) {
  const int ended = eventfd(0, EFD_CLOEXEC);
  if (ended < 0 || pid == getpid()) return ended;
  std::thread([pid, copy = fcntl(ended, F_DUPFD_CLOEXEC, 0)] {
    siginfo_t info{};
    TEMP_FAILURE_RETRY(waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOWAIT));
    eventfd_write(copy, 1);
    close(copy);
  }).detach();
  return ended;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] long syscall(long number, ...) noexcept {
  std::array<long, 6> words{};
  va_list list;
  va_start(list, number);
  for (long& word : words) word = va_arg(list, long);
  va_end(list);

  static const auto real = reinterpret_cast<decltype(&syscall)>(dlsym(RTLD_NEXT, "syscall"));
  const long result = real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  const bool missing = number == SYS_pidfd_open && result < 0 && errno == ENOSYS;
  return missing ? watch(static_cast<pid_t>(words[0])) : result;
}
