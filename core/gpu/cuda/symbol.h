#pragma once

#include <dlfcn.h>

#include <type_traits>

#include "base/fail.h"

/// Declares `member` as `function` of the dlopened `library`, with the type that its header gives.
/// The name is quoted after expansion, because cuda.h maps some to a later version.
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is being declared
#define FEEDLINE_SYMBOL(member, function)         \
  std::add_pointer_t<decltype(function)> member = \
      find_symbol<decltype(function)>(library, FEEDLINE_QUOTE(function))
// NOLINTEND(bugprone-macro-parentheses)
#define FEEDLINE_QUOTE(name) #name

namespace feedline::gpu::cuda {

/// Returns null if `library` is null, and throws Error if it lacks the symbol.
template <typename Function>
Function* find_symbol(void* library, const char* name) {
  if (library == nullptr) return nullptr;
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) fail("one of NVIDIA's libraries is too old ({}); upgrade it", dlerror());
  return reinterpret_cast<Function*>(symbol);
}

}  // namespace feedline::gpu::cuda
