#pragma once

#include <string>

#include "feedline/export.h"

namespace feedline {

/// For s3:// addresses the engine runs a Python that has feedline and botocore, to learn a bucket's
/// endpoint, credentials and keys. The default is "python3" on the PATH, and the Python package
/// names its own. Call it before any pipeline is built; it is not thread-safe.
FEEDLINE_EXPORT void set_python_for_s3(std::string program);

}  // namespace feedline
