#include "gpu/upload.h"

#include <algorithm>
#include <exception>
#include <set>
#include <utility>

#include "gpu/picture.h"

namespace feedline::gpu {
namespace {

std::size_t bytes_of(const Upload::Row& row) {
  if (!row.picture) return row.tensor.bytes();
  const image::View& target = row.picture->drawing.target;
  return target.extent.area() * target.channels * size_of(target.dtype);
}

/// The row's type, shape and layout, at an address.
Tensor placed(const Upload::Row& row, std::shared_ptr<std::byte> data) {
  if (!row.picture)
    return {std::move(data), row.tensor.dtype(), row.tensor.shape(), row.tensor.layout()};
  const image::View& target = row.picture->drawing.target;
  const auto [width, height] = target.extent;
  if (row.picture->planar) {
    return {std::move(data), target.dtype, {target.channels, height, width}, "CHW"};
  }
  return {std::move(data), target.dtype, {height, width, target.channels}, "HWC"};
}

}  // namespace

Upload::Upload(Pool& pool, std::size_t pictures, int decoder_share)
    : staging_(pool, pictures, decoder_share) {}

Upload::~Upload() try {
  if (has_queued_) end_ ? end_->wait() : staging_.pool().synchronize();
} catch (const std::exception&) {
  return;  // A stream that has failed runs nothing more.
}

std::vector<Tensor> Upload::add_output(std::span<const Row> rows) {
  if (outputs_.empty()) samples_done_ = Clock::now();
  std::size_t bytes = 0, finished_bytes = 0;
  for (const Row& row : rows) {
    bytes += bytes_of(row);
    if (!row.picture) finished_bytes += row.tensor.bytes();
  }
  const auto& block = outputs_.emplace_back(staging_.pool().acquire(Memory::kDevice, bytes));
  std::byte* pinned = finished_bytes > 0 ? staging_.pinned(finished_bytes) : nullptr;

  std::vector<Tensor> samples;
  samples.reserve(rows.size());
  std::byte* next = block.get();
  // Finished rows that lie side by side share one copy.
  std::size_t unsent = 0;
  const auto send = [&] {
    if (unsent == 0) return;
    has_queued_ = true;
    device().copy(next - unsent, pinned - unsent, unsent, device().stream());
    unsent = 0;
  };
  for (const Row& row : rows) {
    const Tensor& sample = samples.emplace_back(placed(row, {block, next}));
    if (row.picture) {
      send();
      pictures_.push_back({row.picture, next});
    } else {
      pinned = std::copy_n(row.tensor.data(), sample.bytes(), pinned);
      unsent += sample.bytes();
    }
    next += sample.bytes();
  }
  send();
  return samples;
}

bool Upload::decode() {
  std::set<const Picture*> seen;  // A row that stands in for a skipped one shares its picture.
  std::vector<JpegRegion> regions;
  for (const auto& [picture, target] : pictures_) {
    if (picture->jpeg && seen.insert(picture.get()).second) regions.push_back(*picture->jpeg);
  }
  if (regions.empty()) return true;
  has_queued_ = true;
  const Range range(&device(), "feedline: decode");
  offer(regions);
  return refused_.empty();
}

/// The device does not say which file it refuses, so a refused batch is offered again in halves.
void Upload::offer(std::span<const JpegRegion> regions) {
  if (device().images().decode(regions)) {
    decoded_ += std::ssize(regions);
  } else if (regions.size() == 1) {
    refused_.push_back(regions.front());
  } else {
    offer(regions.first(regions.size() / 2));
    offer(regions.subspan(regions.size() / 2));
  }
}

bool Upload::decode_refused() {
  for (std::size_t i = refused_started_++; i < refused_.size(); i = refused_started_++) {
    try {
      decode_on_host(refused_[i], staging_);
    } catch (const std::exception&) {
      std::call_once(has_failed_, [&] { failure_ = std::current_exception(); });
    }
    if (++refused_finished_ == refused_.size()) return true;
  }
  return false;
}

void Upload::draw() {
  std::vector<Drawing> drawings;
  drawings.reserve(pictures_.size());
  std::uint32_t tiles = 0;
  for (const auto& [picture, target] : pictures_) {
    Drawing& drawing = drawings.emplace_back(picture->drawing);
    drawing.target.data = target;
    drawing.first_tile = std::exchange(tiles, tiles + tiles_of(drawing.target.extent));
  }
  const Drawing* on_device = staging_.pack<Drawing>(drawings);
  staging_.send();
  device().images().draw(on_device, static_cast<std::uint32_t>(drawings.size()), tiles);
}

void Upload::launch() {
  if (failure_) std::rethrow_exception(failure_);
  has_queued_ = true;
  const Range range(&device(), "feedline: launch");
  if (!pictures_.empty()) draw();
  end_.emplace(staging_.pool(), device().stream());
}

void Upload::wait() const {
  if (end_) end_->wait();
}

}  // namespace feedline::gpu
