#pragma once

#include <functional>
#include <string_view>

#include "readers/shared/shard.h"

namespace feedline {

/// The index that `make` gives, which is kept under $XDG_CACHE_HOME until the shard changes.
/// `kind` must differ whenever `make` would give another. A cache that is damaged or cannot be
/// written only costs time. Any number of threads and processes may call it at once.
ShardIndex cached_index(const Shard& shard, std::string_view kind,
                        const std::function<ShardIndex()>& make);

}  // namespace feedline
