#pragma once

#include "checker/ledger.h"

namespace feedline::conformance {

/// Moves a share's `spans` to its `pieces`, and takes the parts that continue a document out of its
/// `ids`. The other checks then count each document where it starts.
void set_pieces_aside(Share& share);

/// Whether what an epoch of packed rows lacks may be only the remainder that filled no row or step.
bool lacks_only_a_remainder(const Job& job, std::size_t index, std::int64_t size);

}  // namespace feedline::conformance
