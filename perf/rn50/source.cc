#include "rn50/source.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#include "image/decoder.h"

namespace feedline::perf {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceVariant, mode, decodes)

namespace {

/// All that a source depends on, and so all that a spawned worker is told.
struct Recipe {
  std::string folder;
  int batch_size = 0;
  std::int64_t iterations = 0;
  int device = 0;
  int devices = 0;
  SourceVariant variant;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recipe, folder, batch_size, iterations, device, devices, variant)

class Shard {
 public:
  explicit Shard(const Recipe& recipe) : recipe_(recipe), images_(list_images(recipe.folder)) {
    const std::size_t count = images_.paths.size();
    first_ = count * recipe.device / recipe.devices;
    order_.resize(count * (recipe.device + 1) / recipe.devices - first_);
  }

  bool write_sample(const SampleInfo& info, SampleWriter& writer) {
    if (info.iteration >= recipe_.iterations) return false;
    write(info.epoch_idx, info.idx_in_epoch, writer);
    return true;
  }

  bool write_batch(const BatchInfo& info, SampleWriter& writer) {
    if (info.iteration >= recipe_.iterations) return false;
    for (int row = 0; row < recipe_.batch_size; ++row) {
      write(info.epoch_idx, info.iteration * recipe_.batch_size + row, writer);
    }
    return true;
  }

 private:
  void write(std::int64_t epoch, std::int64_t position, SampleWriter& writer) {
    if (epoch != epoch_) shuffle(epoch);
    const std::size_t index = order_[position % order_.size()];
    read(images_.paths[index]);
    writer.add(0, recipe_.variant.decodes ? decoded() : encoded());
    const auto label = static_cast<std::int32_t>(images_.labels[index]);
    writer.add(1, TensorView::of(&label, {1}));
  }

  void shuffle(std::int64_t epoch) {
    epoch_ = epoch;
    std::seed_seq seed{kSeed, epoch};
    std::iota(order_.begin(), order_.end(), first_);
    std::shuffle(order_.begin(), order_.end(), std::mt19937(seed));
  }

  void read(const std::string& path) {
    bytes_.resize(std::filesystem::file_size(path));
    std::ifstream file(path, std::ios::binary);
    if (!file.read(reinterpret_cast<char*>(bytes_.data()), bytes_.size())) {
      throw std::runtime_error("cannot read " + path);
    }
  }

  TensorView encoded() const {
    return TensorView::of(bytes_.data(), {static_cast<std::int64_t>(bytes_.size())});
  }

  TensorView decoded() {
    image::Decoder decoder(bytes_, {});
    const auto [width, height] = decoder.extent();
    pixels_.resize(decoder.extent().area() * 3);
    image::copy(decoder.read({0, 0, width, height}),
                image::View::interleaved(pixels_.data(), DType::kUInt8, decoder.extent(), 3));
    return {pixels_.data(), DType::kUInt8, {height, width, 3}};
  }

  Recipe recipe_;
  Images images_;
  std::size_t first_ = 0;
  std::int64_t epoch_ = -1;
  std::vector<std::size_t> order_;
  std::vector<std::uint8_t> bytes_;
  std::vector<std::byte> pixels_;
};

Iterable generator(const std::shared_ptr<Shard>& shard) {
  const auto start = [shard, passes = std::make_shared<std::int64_t>()]() -> Iterable::Next {
    return [shard, info = BatchInfo{.epoch_idx = (*passes)++}](SampleWriter& writer) mutable {
      const bool wrote = shard->write_batch(info, writer);
      ++info.iteration;
      return wrote;
    };
  };
  return {.start = start, .cycle = Iterable::Cycle::kRaise};
}

Source source_of(const Recipe& recipe) {
  const auto shard = std::make_shared<Shard>(recipe);
  Source source{.recipe = nlohmann::json(recipe).dump()};
  switch (recipe.variant.mode) {
    case SourceMode::kSample:
      source.callback = SampleCallback(std::bind_front(&Shard::write_sample, shard));
      break;
    case SourceMode::kBatch:
      source.callback = BatchCallback(std::bind_front(&Shard::write_batch, shard));
      break;
    case SourceMode::kGenerator:
      source.callback = generator(shard);
      break;
  }
  return source;
}

}  // namespace

Source make_source(const Workload& workload, SourceVariant variant, int device) {
  return source_of({.folder = workload.folder,
                    .batch_size = workload.batch_size,
                    .iterations = workload.iterations,
                    .device = device,
                    .devices = workload.devices,
                    .variant = variant});
}

Source source_from_recipe(const std::string& recipe) {
  return source_of(nlohmann::json::parse(recipe).get<Recipe>());
}

}  // namespace feedline::perf
