#include "storage/curl.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstring>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "base/process.h"
#include "base/text.h"
#include "base/threads.h"
#include "storage/url.h"

namespace feedline {
namespace {

/// Each takes three descriptors, of which a process often has only 1,024.
constexpr std::size_t kMostConnections = 128;
constexpr long kSilentSeconds = 30, kMostRedirects = 10, kBufferBytes = 128 << 10;

/// The system's own libcurl knows the system's certificates, and gets its security updates.
class Curl {
  void* library_ = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);

  template <typename Function>
  Function find(const char* name) const {
    void* function = library_ != nullptr ? dlsym(library_, name) : nullptr;
    if (function == nullptr) fail("reading URLs needs libcurl.so.4; install curl");
    return reinterpret_cast<Function>(function);
  }

 public:
  Curl() { find<decltype(&curl_global_init)>("curl_global_init")(CURL_GLOBAL_DEFAULT); }

  decltype(&curl_easy_init) init = find<decltype(init)>("curl_easy_init");
  decltype(&curl_easy_reset) reset = find<decltype(reset)>("curl_easy_reset");
  decltype(&curl_easy_setopt) set = find<decltype(set)>("curl_easy_setopt");
  decltype(&curl_easy_perform) perform = find<decltype(perform)>("curl_easy_perform");
  decltype(&curl_easy_strerror) describe = find<decltype(describe)>("curl_easy_strerror");
};

const Curl& curl() {
  static const Curl functions;
  return functions;
}

/// Handles keep their connections between requests.
class Handles {
 public:
  std::shared_ptr<CURL> lend() {
    std::unique_lock lock(mutex_);
    has_returned_.wait(lock, [&] { return !idle_.empty() || made_ < kMostConnections; });
    if (idle_.empty()) {
      CURL* made = curl().init();
      if (made == nullptr) fail("libcurl cannot start");
      idle_.push_back(made);
      ++made_;
    }
    CURL* handle = idle_.back();
    idle_.pop_back();
    lock.unlock();
    return {handle, [this](CURL* returned) {
              const std::lock_guard returning(mutex_);
              idle_.push_back(returned);
              has_returned_.notify_one();
            }};
  }

 private:
  std::mutex mutex_;
  std::condition_variable has_returned_;
  std::vector<CURL*> idle_;
  std::size_t made_ = 0;
};

struct Transfer {
  long wanted_status;
  BodyRoom room;
  HttpReply reply;
  bool is_too_long = false;

  void take_header(std::string_view line) {
    line = line.substr(0, line.find_last_not_of(" \r\n") + 1);
    const std::string name(line.substr(0, line.find_first_of(": ")));
    const std::string_view value =
        line.substr(std::min(line.find_first_not_of(": ", name.size()), line.size()));
    const auto is = [&](const char* other) { return strcasecmp(name.c_str(), other) == 0; };
    if (name.starts_with("HTTP/")) {  // A redirect's headers are forgotten.
      reply = {.status = parse_integer<long>(value.substr(0, 3)).value_or(0)};
    }
    reply.is_delimited |= is("content-length") || is("transfer-encoding");
    if (is("content-length") && reply.status == wanted_status && room.memory == nullptr) {
      constexpr std::uint64_t kMostOnTrust = 64 << 20;
      reply.body.reserve(std::min(parse_integer<std::uint64_t>(value).value_or(0), kMostOnTrust));
    }
    if (is("content-range")) reply.content_range = value;
    if (is("etag")) reply.etag = value;
    if (is("last-modified")) reply.last_modified = value;
    if (is("retry-after")) reply.retry_after_seconds = parse_integer<int>(value).value_or(0);
  }

  /// False stops the transfer.
  bool take_body(std::string_view bytes) {
    if (reply.status != wanted_status) return false;
    is_too_long = reply.body_bytes + bytes.size() > room.most_bytes;
    if (is_too_long) return false;
    if (room.memory == nullptr) {
      reply.body += bytes;
    } else {
      std::memcpy(room.memory + reply.body_bytes, bytes.data(), bytes.size());
    }
    reply.body_bytes += bytes.size();
    return true;
  }
};

std::size_t on_header(char* data, std::size_t /*one*/, std::size_t size, void* transfer) try {
  static_cast<Transfer*>(transfer)->take_header({data, size});
  return size;
} catch (const std::bad_alloc&) {
  return 0;
}

std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* transfer) try {
  return static_cast<Transfer*>(transfer)->take_body({data, size}) ? size : 0;
} catch (const std::bad_alloc&) {
  return 0;
}

int on_progress(void* /*data*/, curl_off_t /*all*/, curl_off_t /*done*/, curl_off_t /*all_sent*/,
                curl_off_t /*sent*/) {
  return Threads::is_awaited() ? 1 : 0;
}

void set_policy(CURL* handle, const HttpRequest& request) {
  const auto set = curl().set;
  const bool is_secure = request.url.starts_with("https:");
  curl().reset(handle);
  set(handle, CURLOPT_NOSIGNAL, 1L);
  set(handle, CURLOPT_BUFFERSIZE, kBufferBytes);
  set(handle, CURLOPT_NOPROGRESS, 0L);
  set(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
  set(handle, CURLOPT_USERAGENT, "feedline");
  set(handle, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  set(handle, CURLOPT_CONNECTTIMEOUT, kSilentSeconds);
  set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(handle, CURLOPT_LOW_SPEED_TIME, kSilentSeconds);
  set(handle, CURLOPT_FOLLOWLOCATION, request.signing ? 0L : 1L);  // A token must not travel on.
  set(handle, CURLOPT_PATH_AS_IS, request.signing ? 1L : 0L);
  set(handle, CURLOPT_MAXREDIRS, kMostRedirects);
  // CURLOPT_REDIR_PROTOCOLS by its number: its name is deprecated, and its heir needs curl 7.85.
  set(handle, static_cast<CURLoption>(182),
      static_cast<long>(is_secure ? CURLPROTO_HTTPS : CURLPROTO_HTTPS | CURLPROTO_HTTP));
  for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const std::string file(setting(variable)); !file.empty()) {
      set(handle, CURLOPT_CAINFO, file.c_str());
    }
  }
  if (!request.authorities.empty()) set(handle, CURLOPT_CAINFO, request.authorities.c_str());
}

/// Must live until the transfer ends.
class Signature {
 public:
  Signature(CURL* handle, const S3Signing& signing)
      : token_("x-amz-security-token: " + signing.token) {
    const auto set = curl().set;
    if (set(handle, CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", signing.region).c_str()) !=
        CURLE_OK) {
      fail("signing requests to S3 needs libcurl 7.75 or later");
    }
    set(handle, CURLOPT_USERPWD, signing.key.c_str());
    set(handle, CURLOPT_HTTPHEADER, signing.token.empty() ? &last_ : &first_);
  }

 private:
  std::string token_;
  /// Of an empty body.
  std::string hash_ =
      "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
  curl_slist last_{hash_.data(), nullptr}, first_{token_.data(), &last_};
};

bool is_transient(CURLcode code) {
  constexpr std::array kCodes = {CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT,
                                 CURLE_PARTIAL_FILE,         CURLE_OPERATION_TIMEDOUT,
                                 CURLE_SSL_CONNECT_ERROR,    CURLE_GOT_NOTHING,
                                 CURLE_SEND_ERROR,           CURLE_RECV_ERROR};
  return std::ranges::count(kCodes, code) > 0;
}

}  // namespace

HttpReply http_get(const HttpRequest& request, const std::string& range, BodyRoom room) {
  const auto set = curl().set;
  const std::shared_ptr<CURL> handle = of_this_process<Handles>().lend();
  Transfer transfer{range.empty() ? 200 : 206, room, {}};
  set_policy(handle.get(), request);
  std::optional<Signature> signature;
  if (request.signing && !request.signing->key.empty())
    signature.emplace(handle.get(), *request.signing);
  set(handle.get(), CURLOPT_URL, sendable(request.url).c_str());
  set(handle.get(), CURLOPT_RANGE, range.empty() ? nullptr : range.c_str());
  set(handle.get(), CURLOPT_HEADERFUNCTION, on_header);
  set(handle.get(), CURLOPT_HEADERDATA, &transfer);
  set(handle.get(), CURLOPT_WRITEFUNCTION, on_body);
  set(handle.get(), CURLOPT_WRITEDATA, &transfer);
  const CURLcode code = curl().perform(handle.get());

  HttpReply& reply = transfer.reply;
  const bool was_unwanted = code == CURLE_WRITE_ERROR && reply.status != transfer.wanted_status;
  if (code != CURLE_OK && !was_unwanted) {
    using enum HttpReply::Failure;
    reply.failure = is_transient(code) ? kTransient : kLasting;
    reply.reason = transfer.is_too_long ? fmt::format("it sends over {} bytes", room.most_bytes)
                                        : curl().describe(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION) {
      reply.reason += "; if you trust its authority, name that in SSL_CERT_FILE";
    }
  }
  return std::move(reply);
}

}  // namespace feedline
