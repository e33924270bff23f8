#pragma once

#include <cstddef>
#include <string>

#include "base/process.h"

namespace feedline::image::jpeg {

/// Memory that unrelated processes of one user find by its name. It is in no file system, and the
/// kernel frees it when the last of them ends.
struct NamedMemory {
  /// A memfd that cannot change size, and starts as zeros. Empty if none can be made here.
  Descriptor file;
  /// Lets later processes find `file`, for as long as both stay open.
  Descriptor listener;
};

/// Opens the memory that a live process holds under this name and size, or else creates it.
NamedMemory join_named_memory(const std::string& name, std::size_t bytes);

}  // namespace feedline::image::jpeg
