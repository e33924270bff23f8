#include "storage/http.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <random>
#include <thread>
#include <utility>

#include "base/context.h"
#include "base/fail.h"
#include "base/random.h"
#include "base/text.h"
#include "base/threads.h"
#include "storage/url.h"

namespace feedline {
namespace {

/// The waits between them double, and add up to 20 to 40 seconds.
constexpr int kAttempts = 13;
constexpr std::chrono::milliseconds kFirstWait(10);
constexpr std::int64_t kLongestRetryAfterSeconds = 60;
constexpr std::uint64_t kMostWholeBytes = UINT32_MAX;

bool may_pass(const HttpReply& reply) {
  if (reply.failure != HttpReply::Failure::kNone) {
    return reply.failure == HttpReply::Failure::kTransient;
  }
  return std::ranges::count(std::array{408, 429, 500, 502, 503, 504}, reply.status) > 0;
}

void pause_for(std::chrono::duration<double> time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) {
    if (Threads::is_awaited()) fail("the read is no longer wanted");
    std::this_thread::sleep_for(kFirstWait / 2);
  }
}

[[noreturn]] void refuse_status(const std::string& object, long status) {
  const char* fix = status == 200 ? "; a shard needs a server that answers requests for a range"
                    : status == 401 || status == 403
                        ? "; check the credentials, and that they have not expired"
                    : status == 416 ? "; it is empty, or has shrunk during the run"
                                    : "";
  fail("cannot fetch {}: the status is {}{}", shown(object), status, fix);
}

}  // namespace

/// Throws Error if no attempt gets a whole reply whose status is final.
HttpReply HttpServers::get_patiently(const std::string& object, const std::string& range,
                                     BodyRoom room) {
  bool was_refused = false;
  for (int attempt = 1;; ++attempt) {
    const HttpRequest request = request_for(object, was_refused);
    HttpReply reply = http_get(request, range, room);
    // S3 gives either status for credentials that have ended early.
    const bool is_refused = request.signing && (reply.status == 400 || reply.status == 403);
    if (is_refused && !std::exchange(was_refused, true) && attempt < kAttempts) continue;
    if (!may_pass(reply)) {
      if (reply.reason.empty()) return reply;
      fail("cannot fetch {}: {}", shown(object), reply.reason);
    }
    if (attempt == kAttempts) {
      fail("cannot fetch {} in {} attempts: {}", shown(object), kAttempts,
           reply.reason.empty() ? fmt::format("the status is {}", reply.status) : reply.reason);
    }
    // At random, so that the ranks of a job do not all come back at once.
    const auto wait =
        kFirstWait * (1 << (attempt - 1)) * Random(std::random_device()()).uniform(0.5, 1);
    const std::chrono::seconds asked(
        std::min(reply.retry_after_seconds, kLongestRetryAfterSeconds));
    pause_for(std::max<std::chrono::duration<double>>(wait, asked));
  }
}

ObjectInfo HttpServers::get_range(const std::string& object, std::uint64_t offset, BodyRoom room) {
  const std::string range = fmt::format("{}-{}", offset, offset + room.most_bytes - 1);
  const HttpReply reply = get_patiently(object, range, room);
  if (reply.status != 206) refuse_status(object, reply.status);
  const std::string start = fmt::format("bytes {}/", range);
  const auto size = reply.content_range.starts_with(start)
                        ? parse_integer<std::uint64_t>(reply.content_range.substr(start.size()))
                        : std::nullopt;
  if (!size || reply.body_bytes != room.most_bytes) {
    fail("{} has changed during the run, or its server gave other bytes than {}", shown(object),
         range);
  }
  const std::string& tag = reply.etag.empty() ? reply.last_modified : reply.etag;
  return {*size, hash_of({*size, hash_of_text(tag)}), tag.empty()};
}

std::string HttpServers::get_whole(const std::string& object) {
  HttpReply reply = get_patiently(object, {}, {kMostWholeBytes});
  if (reply.status == 404 || reply.status == 410) {
    throw NoSuchObject(printable(fmt::format(
        "cannot fetch {}: the status is {}, so it is not there", shown(object), reply.status)));
  }
  if (reply.status != 200) refuse_status(object, reply.status);
  if (!reply.is_delimited) {
    fail("the server of {} gives no length, so a reply that is cut off would pass", shown(object));
  }
  if (reply.body.empty()) fail_sample("{} is empty", shown(object));
  return std::move(reply.body);
}

/// By a GET, since a signed URL serves only one method.
ObjectInfo HttpServers::inspect(const std::string& object) { return get_range(object, 0, {1}); }

void HttpServers::read(const Part& part, const Allocate& allocate) {
  const auto room_for = [&](std::size_t bytes) {
    try {
      return BodyRoom{bytes, allocate(bytes)};
    } catch (const Error& error) {
      rethrow_with_context(error, shown(part.object));
    }
  };
  if (const auto& range = part.range; !range) {
    const std::string body = get_whole(part.object);
    std::memcpy(room_for(body.size()).memory, body.data(), body.size());
  } else if (get_range(part.object, range->offset, room_for(range->length)).version !=
             range->version) {
    fail_changed(part.object);
  }
}

Storage& http_servers() {
  static Storage& servers =
      *new HttpServers;  // A thread that was left behind may outlast the statics.
  return servers;
}

}  // namespace feedline
