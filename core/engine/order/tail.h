#pragma once

#include <cstdint>

namespace feedline {

/// What becomes of the rows at the end of the data. Checkpoints store the numbers.
enum class Tail : std::uint8_t {
  kAsGiven = 0,  ///< Readers and sources follow their own arguments.
  kFull = 1,     ///< Likewise, but a source's short last batch is dropped by default.
  kPadded = 2,   ///< Readers pad and sources keep their last batch, whatever their arguments.
  kShort = 3,    ///< Readers never pad, and a batch ends where the epoch does.
};

}  // namespace feedline
