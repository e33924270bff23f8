#pragma once

#include <cstddef>
#include <functional>

#include "scan/scan.h"

namespace feedline::scan {

/// Calls `work` with each number below `total`, on several threads.
void in_parallel(std::size_t total, const ScanOptions& options,
                 const std::function<void(std::size_t)>& work);

}  // namespace feedline::scan
