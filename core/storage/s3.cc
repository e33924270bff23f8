#include "storage/s3.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "base/fail.h"
#include "base/process.h"
#include "base/text.h"
#include "feedline/storage.h"
#include "storage/http.h"
#include "storage/url.h"

namespace feedline {
namespace {

std::string& python() {
  static std::string& program = *new std::string("python3");
  return program;
}

std::string output_of(std::array<std::string, 5> command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_system("make a pipe");
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command.at(i).data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, writing.get(), STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) fail_system("run " + command[0]);
  writing = {};

  // A process that is forked meanwhile holds the pipe open, so the answer marks its own end.
  std::string output;
  std::array<char, 1 << 16> buffer{};
  while (!output.ends_with(std::string_view("\0\0", 2))) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(reading.get(), buffer.data(), buffer.size()));
    if (count <= 0) break;
    output.append(buffer.data(), count);
  }
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return output;
}

/// A process of its own keeps Python off the engine's threads. See `_engine/s3_helper.py`.
std::vector<std::string> ask_botocore(const char* question, std::string_view address) {
  // Without the working folder on its path, where any `logging.py` would be run.
  const char* program =
      "import sys; sys.path = [*filter(None, sys.path)]; "
      "from feedline._engine.s3_helper import main; main(*sys.argv[1:])";
  const std::string output = output_of({python(), "-c", program, question, std::string(address)});
  if (!output.ends_with(std::string_view("\0\0", 2))) {
    fail("cannot reach {}: {} must have feedline and botocore; install `feedline[s3]`", address,
         python());
  }
  std::vector<std::string> fields;
  for (std::size_t at = 0; at + 1 < output.size(); at += fields.back().size() + 2) {
    fields.emplace_back(output.c_str() + at + 1);
  }
  if (output.starts_with('!')) fail("cannot reach {}: {}", address, fields[0]);
  return fields;
}

/// Credentials live only here, in memory.
class Buckets {
 public:
  /// The request for the bucket itself.
  HttpRequest request_for(const std::string& bucket, bool was_refused) {
    const std::lock_guard lock(mutex_);
    Access& access = by_name_[bucket];
    const Clock::time_point now = Clock::now();
    // Many reads are refused at once, and one new look serves them all.
    if (access.request.url.empty() || now > access.until ||
        (was_refused && now > access.since + std::chrono::seconds(1))) {
      const auto fields = ask_botocore("access", "s3://" + bucket);
      const std::chrono::seconds life(parse_integer<int>(fields.at(5)).value_or(0));
      access = {{fields[0], fields[1], S3Signing{fields[2], fields[3], fields[4]}},
                Clock::now(),
                Clock::now() + life};
    }
    return access.request;
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Access {
    HttpRequest request;
    Clock::time_point since, until;
  };

  std::mutex mutex_;
  std::map<std::string, Access> by_name_;
};

class S3Buckets final : public HttpServers {
 public:
  std::vector<std::string> list(const std::string& folder) override {
    std::vector<std::string> names = ask_botocore("list", folder);
    names.erase(names.begin());
    return names;
  }

 private:
  HttpRequest request_for(const std::string& object, bool was_refused) override {
    const std::string_view rest = std::string_view(object).substr(std::strlen("s3://"));
    const std::size_t slash = rest.find('/');
    if (slash == std::string_view::npos || slash + 1 == rest.size()) {
      fail("{} names no object; write s3://bucket/key", object);
    }
    HttpRequest request =
        of_this_process<Buckets>().request_for(std::string(rest.substr(0, slash)), was_refused);
    request.url = url_under(request.url, rest.substr(slash + 1));
    return request;
  }
};

}  // namespace

void set_python_for_s3(std::string program) { python() = std::move(program); }

Storage& s3_buckets() {
  static Storage& buckets =
      *new S3Buckets;  // A thread that was left behind may outlast the statics.
  return buckets;
}

}  // namespace feedline
