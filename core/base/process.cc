#include "base/process.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

#include "base/fail.h"

namespace feedline {
namespace {

// Cheaper than getpid(), which matters in deleters.
std::atomic<std::uint64_t> forks_so_far{0};
[[maybe_unused]] const int kCountsForks = pthread_atfork(nullptr, nullptr, [] { ++forks_so_far; });

}  // namespace

ProcessTag::ProcessTag() : forks_(forks_so_far) {}

bool ProcessTag::inherited() const { return forks_ != forks_so_far; }

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

void fail_system(std::string_view action) {
  fail("cannot {}: {}", action, std::generic_category().message(errno));
}

}  // namespace feedline
