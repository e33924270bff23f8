#pragma once

#include <exception>
#include <string>
#include <string_view>

// How an exception crosses from a worker to its pool.
namespace feedline {

/// Throws `error` again with `context` before its message: an Error stays what it is, and any other
/// type becomes a WorkerError that names it.
[[noreturn]] void rethrow_naming_type(const std::exception& error, std::string_view context);
std::string encode_error(const std::exception& error);
std::exception_ptr decode_error(std::string_view bytes);

}  // namespace feedline
