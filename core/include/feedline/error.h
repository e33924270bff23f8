#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

#include "feedline/export.h"

namespace feedline {

/// Named after the Python exception that each kind becomes.
enum class ErrorKind : std::uint8_t { kRuntime, kValue, kType, kIndex, kKey, kTimeout, kAssertion };

/// Every failure of the engine's own. The message names what failed and, where known, the fix.
class FEEDLINE_EXPORT Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, ErrorKind kind = ErrorKind::kRuntime)
      : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

/// An exception that a callback threw in a worker process. A C++ type cannot cross a process
/// boundary, so its name does. A callback may throw this itself to send a `payload` along.
class FEEDLINE_EXPORT WorkerError : public Error {
 public:
  WorkerError(const std::string& message, std::string type_name, std::string payload = {})
      : Error(message), type_name_(std::move(type_name)), payload_(std::move(payload)) {}

  /// The original's type, such as "std::out_of_range".
  const std::string& type_name() const { return type_name_; }
  /// Opaque bytes from which a language binding rebuilds the original.
  const std::string& payload() const { return payload_; }

 private:
  std::string type_name_;
  std::string payload_;
};

}  // namespace feedline
