#pragma once

/// Marks what the shared library exports. Everything else in it is hidden.
#define FEEDLINE_EXPORT [[gnu::visibility("default")]]
/// Hides a class that is nested in an exported one.
#define FEEDLINE_HIDDEN [[gnu::visibility("hidden")]]
