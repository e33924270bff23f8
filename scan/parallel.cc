#include "scan/parallel.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <vector>

namespace feedline::scan {

void in_parallel(std::size_t total, const ScanOptions& options,
                 const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0, done = 0;
  std::vector<std::future<void>> threads;  // Each waits for its thread as it is destroyed.
  try {
    while (threads.size() < std::min(std::max<std::size_t>(options.threads, 1), total)) {
      threads.push_back(std::async(std::launch::async, [&] {
        for (std::size_t i = next++; i < total; i = next++, ++done) work(i);
      }));
    }
    for (std::future<void>& thread : threads) {
      for (auto status = std::future_status::timeout; status != std::future_status::ready;) {
        const auto wait = [&] { status = thread.wait_for(std::chrono::milliseconds(100)); };
        options.around_wait ? options.around_wait(wait) : wait();
        if (options.on_progress) options.on_progress(done, total);
      }
      thread.get();
    }
  } catch (...) {
    next = total;
    throw;
  }
}

}  // namespace feedline::scan
