#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace feedline {

/// With an empty `key`, a request goes unsigned.
struct S3Signing {
  std::string region;
  /// The id and the secret, with a colon between them.
  std::string key;
  std::string token;
};

struct HttpRequest {
  std::string url;
  /// A file of the authorities to trust, in place of the system's.
  std::string authorities;
  std::optional<S3Signing> signing;
};

/// What one GET brought, after any redirects.
struct HttpReply {
  enum class Failure : std::uint8_t { kNone, kTransient, kLasting };

  /// Of the connection. A status of any kind is none.
  Failure failure = Failure::kNone;
  std::string reason;
  long status = 0;
  /// Whether the server said where the body ends, so that a cut would have shown.
  bool is_delimited = false;
  std::string content_range, etag, last_modified;
  std::int64_t retry_after_seconds = 0;
  /// Only of a status of 200, or of 206 if a range was asked for.
  std::string body;
  /// Its length, also if it went to the caller's memory.
  std::size_t body_bytes = 0;
};

/// Where a body goes.
struct BodyRoom {
  /// A longer body is a lasting failure.
  std::uint64_t most_bytes = 0;
  /// Memory of that size, in place of the reply's `body`. That saves a copy.
  std::byte* memory = nullptr;
};

/// One attempt, on a kept connection if there is one. `range` is empty or such as "0-99". It loads
/// libcurl on first use, and throws Error if there is none. Thread-safe, also in a forked child.
HttpReply http_get(const HttpRequest& request, const std::string& range, BodyRoom room);

}  // namespace feedline
