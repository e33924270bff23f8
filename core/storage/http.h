#pragma once

#include <cstdint>
#include <string>

#include "storage/curl.h"
#include "storage/storage.h"

namespace feedline {

/// Objects that a GET fetches, by default at the URL that names them. It tries again after failures
/// that may pass.
class HttpServers : public Storage {
 public:
  ObjectInfo inspect(const std::string& object) final;
  void read(const Part& part, const Allocate& allocate) final;

 private:
  /// Called for each attempt. `was_refused` asks for new credentials.
  virtual HttpRequest request_for(const std::string& object, bool /*was_refused*/) {
    return {object};
  }

  HttpReply get_patiently(const std::string& object, const std::string& range, BodyRoom room);
  /// Fills the room, and gives what the reply says of the whole object.
  ObjectInfo get_range(const std::string& object, std::uint64_t offset, BodyRoom room);
  std::string get_whole(const std::string& object);
};

Storage& http_servers();

}  // namespace feedline
