#include "engine/workers/errors.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/wire.h"

namespace feedline {
namespace {

/// Empty for the engine's own errors, which keep their kind instead.
std::string type_name_of(const std::exception& error) {
  if (const auto* remote = dynamic_cast<const WorkerError*>(&error)) return remote->type_name();
  if (typeid(error) == typeid(Error)) return {};
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(typeid(error).name(), nullptr, nullptr, nullptr), &std::free);
  return name ? name.get() : typeid(error).name();
}

std::string payload_of(const std::exception& error) {
  const auto* remote = dynamic_cast<const WorkerError*>(&error);
  return remote == nullptr ? "" : remote->payload();
}

ErrorKind kind_of(const std::exception& error) {
  const auto* own = dynamic_cast<const Error*>(&error);
  return own == nullptr ? ErrorKind::kRuntime : own->kind();
}

}  // namespace

void rethrow_naming_type(const std::exception& error, std::string_view context) {
  const std::string message = fmt::format("{}: {}", context, error.what());
  const std::string type_name = type_name_of(error);
  if (type_name.empty()) throw Error(message, kind_of(error));
  throw WorkerError(message, type_name, payload_of(error));
}

std::string encode_error(const std::exception& error) {
  std::string bytes;
  put(bytes, kind_of(error));
  put_text(bytes, error.what());
  put_text(bytes, type_name_of(error));
  put_text(bytes, payload_of(error));
  return bytes;
}

std::exception_ptr decode_error(std::string_view bytes) {
  WireReader reader(bytes);
  const auto kind = reader.get<ErrorKind>();
  if (kind > ErrorKind::kAssertion) fail("a worker's reply is malformed");
  const std::string message(reader.text());
  const std::string type_name(reader.text());
  if (type_name.empty()) return std::make_exception_ptr(Error(message, kind));
  return std::make_exception_ptr(WorkerError(message, type_name, std::string(reader.text())));
}

}  // namespace feedline
