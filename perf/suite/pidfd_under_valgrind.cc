// Valgrind 3.19 lacks pidfd_open, without which no worker starts. There, and only in this program,
// a descriptor that never becomes readable stands in: the process that it watches never dies.

#include <dlfcn.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>

extern "C" long syscall(long number, ...) noexcept {
  std::array<long, 6> words{};
  va_list list;
  va_start(list, number);
  for (long& word : words) word = va_arg(list, long);
  va_end(list);

  static const auto real = reinterpret_cast<decltype(&syscall)>(dlsym(RTLD_NEXT, "syscall"));
  const long result = real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  return number == SYS_pidfd_open && result < 0 && errno == ENOSYS ? eventfd(0, EFD_CLOEXEC)
                                                                   : result;
}
