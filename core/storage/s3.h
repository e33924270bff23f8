#pragma once

#include "storage/storage.h"

namespace feedline {

/// Its objects are named s3://bucket/key, where the key is plain text.
Storage& s3_buckets();

}  // namespace feedline
