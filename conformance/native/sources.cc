#include "native/sources.h"

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <random>

#include "history/history.h"
#include "history/json.h"
#include "history/mishap.h"

namespace feedline::conformance {
namespace {

/// In the order of Element.
constexpr std::array kDTypes{DType::kUInt8, DType::kInt16,   DType::kInt32,
                             DType::kInt64, DType::kFloat32, DType::kFloat64};

std::mt19937_64& global_generator() {
  static std::mt19937_64 generator;
  return generator;
}

class Samples {
 public:
  explicit Samples(Workload workload) : workload_(std::move(workload)) {}

  /// Writes up to `count` samples from index `first`. Returns false if `first` is past the end.
  bool write(std::int64_t first, std::int64_t count, const Position& told, SampleWriter& out) {
    const std::int64_t end = std::min(first + count, workload_.size);
    for (std::int64_t index = first; index < end; ++index) {
      write_fields(id_at(index, told.back()), out);
      if (workload_.echo) out.add(workload_.fields.size(), TensorView::of(told.data(), {4}));
      if (workload_.draws == Draws::kSource) {
        const auto draw = static_cast<std::int64_t>(global_generator()() >> 16);
        out.add(workload_.fields.size(), TensorView::of(&draw, {1}));
      }
    }
    return first < end;
  }

 private:
  Id id_at(std::int64_t index, std::int64_t epoch) {
    if (!workload_.shuffle) return index;
    if (order_.empty() || epoch != order_epoch_) {
      order_.resize(workload_.size);
      std::iota(order_.begin(), order_.end(), 0);
      std::seed_seq seed{workload_.seed, epoch};
      std::shuffle(order_.begin(), order_.end(), std::mt19937(seed));
      order_epoch_ = epoch;
    }
    return order_[index];
  }

  void write_fields(Id id, SampleWriter& out) {
    const Mishap mishap = suffer_mishap(workload_, id);
    for (std::size_t output = 0; Field field : workload_.fields) {
      if (mishap == Mishap::kChangeRank) field.shape.insert(field.shape.begin(), 1);
      if (mishap == Mishap::kChangeType) field.dtype = Element::kFloat64;
      const Payload payload(field, id);
      const DType dtype = kDTypes[static_cast<std::size_t>(field.dtype)];
      if (workload_.recycle) recycled_ = payload.bytes;
      const auto& bytes = workload_.recycle ? recycled_ : payload.bytes;
      out.add(output++, {bytes.data(), dtype, Shape(payload.shape)});
    }
  }

  Workload workload_;
  std::vector<std::byte> recycled_;
  Ids order_;
  std::int64_t order_epoch_ = 0;
};

/// Gathers a batch, and then writes it from one array for each output.
class Stack final : public SampleWriter {
 public:
  void add(std::size_t output, const TensorView& sample) override {
    rows_[output].push_back(Tensor::copy_of(sample));
  }

  void write(SampleWriter& out) const {
    for (const auto& [output, rows] : rows_) {
      const Tensor whole = feedline::Batch(rows).as_tensor();
      for (std::size_t row = 0; row < rows.size(); ++row) out.add(output, whole.row(row).view());
    }
  }

 private:
  std::map<std::size_t, std::vector<Tensor>> rows_;
};

BatchCallback make_batch_callback(const Workload& workload) {
  return [workload, samples = Samples(workload)](const BatchInfo& info, SampleWriter& out) mutable {
    const std::int64_t epoch = workload.source == SourceKind::kBatch ? info.epoch_idx : -1;
    const Position told{-1, -1, info.iteration, epoch};
    const std::int64_t rows = workload.batch_size;
    if (!workload.stacked) return samples.write(info.iteration * rows, rows, told, out);
    Stack stack;
    const bool has_data = samples.write(info.iteration * rows, rows, told, stack);
    stack.write(out);
    return has_data;
  };
}

Iterable make_iterable(const Workload& workload) {
  struct Cursor {
    std::int64_t index = 0;
    std::int64_t step = 0;
  };
  auto start = [workload, cursor = std::make_shared<Cursor>()]() mutable -> Iterable::Next {
    if (restarts(workload)) cursor = std::make_shared<Cursor>();
    return [workload, cursor, samples = Samples(workload)](SampleWriter& out) mutable {
      const std::int64_t count = workload.batched ? batch_length(workload, cursor->step++) : 1;
      cursor->index += count;
      if (samples.write(cursor->index - count, count, {-1, -1, -1, -1}, out)) return true;
      if (workload.source == SourceKind::kRewinding) *cursor = {};
      return false;
    };
  };
  constexpr std::array kCycles{Iterable::Cycle::kNo, Iterable::Cycle::kQuiet,
                               Iterable::Cycle::kRaise};
  Iterable iterable{std::move(start), workload.batched};
  if (!workload.defaults) iterable.cycle = kCycles[static_cast<std::size_t>(workload.cycle)];
  return iterable;
}

}  // namespace

Source make_source(const Workload& workload) {
  Source source{.recipe = encode(workload),
                .seed = [](std::uint64_t seed) { global_generator().seed(seed); }};
  if (workload.source == SourceKind::kSample) {
    source.callback = SampleCallback(
        [samples = Samples(workload)](const SampleInfo& info, SampleWriter& out) mutable {
          const Position told{info.idx_in_epoch, info.idx_in_batch, info.iteration, info.epoch_idx};
          return samples.write(info.idx_in_epoch, 1, told, out);
        });
  } else if (is_indexed(workload)) {
    source.callback = make_batch_callback(workload);
  } else {
    source.callback = make_iterable(workload);
  }
  return source;
}

}  // namespace feedline::conformance
