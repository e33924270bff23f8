#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "scan/data_set.h"

namespace feedline::scan {

/// Gives `write` a line for each sample to `keep`, for a file list at `path`. Returns their number.
std::size_t write_list(const DataSet& data, const std::vector<bool>& keep, const std::string& path,
                       const std::function<void(std::string_view)>& write);

}  // namespace feedline::scan
