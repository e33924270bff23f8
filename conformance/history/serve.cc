#include "history/serve.h"

#include <fcntl.h>
#include <unistd.h>

#include <iterator>
#include <sstream>

#include "history/json.h"

// AddressSanitizer holds freed memory back, which by default is enough to pass for a leak.
extern "C" const char* __asan_default_options() { return "quarantine_size_mb=8"; }

namespace feedline::conformance {
namespace {

bool send(std::string_view line) {
  while (!line.empty()) {
    const ssize_t count = write(kTesteeDescriptor, line.data(), line.size());
    if (count < 0) return false;
    line.remove_prefix(count);
  }
  return true;
}

/// Empty once the runner has hung up. It sends nothing more until it has an answer.
std::string receive() {
  std::string line;
  std::array<char, 4096> buffer;
  while (!line.ends_with('\n')) {
    const ssize_t count = read(kTesteeDescriptor, buffer.data(), buffer.size());
    if (count <= 0) return {};
    line.append(buffer.data(), count);
  }
  return line;
}

}  // namespace

void serve(std::string_view name, std::string_view version, const std::string& features,
           const std::function<Reply(const Request&)>& answer) {
  std::istringstream words(features);
  const Hello hello{kFormatVersion,
                    std::string(name),
                    std::string(version),
                    {std::istream_iterator<std::string>(words), {}}};
  if (fcntl(kTesteeDescriptor, F_SETFD, FD_CLOEXEC) < 0 || !send(encode(hello))) {
    throw std::runtime_error("this is a testee: start it with `feedline-conformance run`");
  }
  for (std::string line = receive(); !line.empty(); line = receive()) {
    send(encode(answer(decode<Request>(line))));
  }
}

}  // namespace feedline::conformance
