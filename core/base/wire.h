#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/fail.h"

// Serialises plain values for messages between processes that run the same build.
namespace feedline {

template <typename T>
void put(std::string& message, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  message.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

inline void put_text(std::string& message, std::string_view text) {
  put<std::uint64_t>(message, text.size());
  message.append(text);
}

/// Reads a message front to back. Throws Error rather than read past its end.
class WireReader {
 public:
  explicit WireReader(std::string_view message) : rest_(message) {}

  std::string_view bytes(std::size_t count) {
    if (count > rest_.size()) fail("a message between worker and pipeline is cut off");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  template <typename T>
  T get() {
    static_assert(std::is_trivially_copyable_v<T>);
    T value;
    std::memcpy(&value, bytes(sizeof(T)).data(), sizeof(T));
    return value;
  }
  std::string_view text() { return bytes(get<std::uint64_t>()); }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace feedline
