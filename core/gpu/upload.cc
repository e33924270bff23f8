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

Upload::~Upload() try {
  if (has_queued_) end_ ? end_->wait() : staging_.pool().synchronize();
} catch (const std::exception&) {
  return;  // A stream that has failed runs nothing more.
}

void Upload::decode() {
  std::set<const Picture*> seen;  // A row that stands in for a skipped one shares its picture.
  std::vector<JpegRegion> regions;
  for (const auto& [picture, target] : pictures_) {
    if (picture->jpeg && seen.insert(picture.get()).second) regions.push_back(*picture->jpeg);
  }
  if (regions.empty()) return;
  const Range range(&device(), "feedline: decode");
  if (device().images().decode(regions)) return;
  // The device does not say which file it refused. None is damaged, as staging has checked them.
  for (const JpegRegion& jpeg : regions) decode_on_host(jpeg, staging_);
}

std::vector<Tensor> Upload::add_output(std::span<const Row> rows) {
  std::size_t bytes = 0;
  for (const Row& row : rows) bytes += bytes_of(row);
  const auto& block = outputs_.emplace_back(staging_.pool().acquire(Memory::kDevice, bytes));
  const bool all_drawn = std::ranges::all_of(rows, [](const Row& row) { return !!row.picture; });
  std::byte* finished = all_drawn ? nullptr : staging_.pinned(bytes);

  std::vector<Tensor> samples;
  samples.reserve(rows.size());
  std::size_t offset = 0;
  for (const Row& row : rows) {
    const Tensor& sample = samples.emplace_back(placed(row, {block, block.get() + offset}));
    if (row.picture) {
      pictures_.push_back({row.picture, sample.data()});
    } else {
      std::copy_n(row.tensor.data(), sample.bytes(), finished + offset);
    }
    offset += sample.bytes();
  }
  // One copy, gaps and all: the kernel comes later in the stream, and fills them.
  if (!all_drawn) {
    has_queued_ = true;
    device().copy(block.get(), finished, bytes, device().stream());
  }
  return samples;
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
  has_queued_ = true;
  decode();
  const Range range(&device(), "feedline: launch");
  if (!pictures_.empty()) draw();
  end_.emplace(staging_.pool(), device().stream());
}

void Upload::wait() const {
  if (end_) end_->wait();
}

}  // namespace feedline::gpu
