#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "scan/data_set.h"

namespace feedline::scan {

/// Replaces `path` at one stroke with a file list of the samples to `keep`. Returns their number.
std::size_t write_list(const DataSet& data, const std::vector<bool>& keep, const std::string& path);

}  // namespace feedline::scan
