#pragma once

#include <string>
#include <string_view>

namespace feedline {

/// What comes before "://". Empty for a path.
std::string_view scheme_of(std::string_view object);

/// Whether it is an http or https URL, whose path is escaped and may have a query.
bool is_web_address(std::string_view object);

/// An object's name for messages and hashes: a URL loses its password and its query, which may be
/// a signature.
std::string shown(std::string_view object);

/// The URL of a file under a folder's URL. The name is text, and the folder's query is kept.
std::string url_under(std::string_view root, std::string_view name);

/// Escapes only what no URL may hold, such as spaces and accents.
std::string sendable(std::string_view url);

}  // namespace feedline
