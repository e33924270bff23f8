#pragma once

#include <cstdint>
#include <span>

#include "image/jpeg/bit_stream.h"
#include "image/jpeg/huffman.h"
#include "image/jpeg/planes.h"

namespace feedline::image::jpeg {

/// Decodes the rows that the planes need, each up to the last MCU needed, and draws them. Returns
/// false if anything is irregular. It is memory-safe whatever the scan and the index hold.
bool read_rows(const Frame& frame, const Codebook& book, const BitStream& stream,
               std::span<const std::uint64_t> index, Planes& planes);

}  // namespace feedline::image::jpeg
