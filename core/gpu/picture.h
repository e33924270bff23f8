#pragma once

#include <memory>
#include <optional>

#include "gpu/staging.h"
#include "image/plan.h"

namespace feedline::gpu {

/// An image that the kernel is to draw, with all that it needs in a Staging.
struct Picture {
  /// Lacks only the target's address and its place in the grid.
  Drawing drawing;
  bool planar = false;
  /// If the device is to decode the source.
  std::optional<JpegRegion> jpeg;
};

/// Stages the plan, which is spent afterwards. Null, and nothing done, if the kernel cannot draw
/// it. Throws BadSample if the source is damaged, even where the device is to decode it.
std::shared_ptr<const Picture> stage(image::Plan& plan, const image::Finish& finish,
                                     Staging& staging);

/// Queues what Device::decode would have made, from the CPU's decoder.
void decode_on_host(const JpegRegion& jpeg, Staging& staging);

}  // namespace feedline::gpu
