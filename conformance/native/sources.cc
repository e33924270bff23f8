#include "native/sources.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <random>

#include "history/history.h"
#include "history/json.h"

namespace feedline::conformance {
namespace {

/// In the order of Element.
constexpr std::array kDTypes{DType::kUInt8, DType::kInt16,   DType::kInt32,
                             DType::kInt64, DType::kFloat32, DType::kFloat64};

class Samples {
 public:
  explicit Samples(Workload workload) : workload_(std::move(workload)) {}

  /// Writes those of `count` samples from index `first` that exist. False if none does.
  bool write(std::int64_t first, std::int64_t count, const Position& told, SampleWriter& out) {
    const std::int64_t end = std::min(first + count, workload_.size);
    for (std::int64_t index = first; index < end; ++index) {
      write_fields(id_at(index, told.back()), out);
      if (workload_.echo) out.add(workload_.fields.size(), TensorView::of(told.data(), {4}));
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

  void write_fields(Id id, SampleWriter& out) const {
    const Mishap mishap = id >= workload_.mishap_at ? workload_.mishap : Mishap::kNone;
    if (mishap == Mishap::kRaise) throw SourceFailure("cannot load sample " + std::to_string(id));
    for (std::size_t output = 0; Field field : workload_.fields) {
      if (mishap == Mishap::kChangeRank) field.shape.insert(field.shape.begin(), 1);
      if (mishap == Mishap::kChangeType) field.dtype = Element::kFloat64;
      const Payload payload(field, id);
      const DType dtype = kDTypes[static_cast<std::size_t>(field.dtype)];
      out.add(output++, {payload.bytes.data(), dtype, Shape(payload.shape)});
    }
  }

  Workload workload_;
  Ids order_;
  std::int64_t order_epoch_ = 0;
};

Iterable make_iterable(const Workload& workload) {
  struct Cursor {
    std::int64_t index = 0;
    std::int64_t step = 0;
  };
  auto start = [workload, cursor = std::make_shared<Cursor>()]() mutable -> Iterable::Next {
    if (workload.source == SourceKind::kIterable) cursor = std::make_shared<Cursor>();
    return [workload, cursor, samples = Samples(workload)](SampleWriter& out) mutable {
      const std::int64_t count = workload.batched ? batch_length(workload, cursor->step++) : 1;
      cursor->index += count;
      return samples.write(cursor->index - count, count, {-1, -1, -1, -1}, out);
    };
  };
  constexpr std::array kCycles{Iterable::Cycle::kNo, Iterable::Cycle::kQuiet,
                               Iterable::Cycle::kRaise};
  return {std::move(start), workload.batched, kCycles[static_cast<std::size_t>(workload.cycle)]};
}

}  // namespace

Source make_source(const Workload& workload) {
  Source source{.recipe = encode(workload)};
  if (workload.source == SourceKind::kSample) {
    source.callback = SampleCallback(
        [samples = Samples(workload)](const SampleInfo& info, SampleWriter& out) mutable {
          const Position told{info.idx_in_epoch, info.idx_in_batch, info.iteration, info.epoch_idx};
          return samples.write(info.idx_in_epoch, 1, told, out);
        });
  } else if (workload.source == SourceKind::kBatch) {
    source.callback = BatchCallback([samples = Samples(workload), rows = workload.batch_size](
                                        const BatchInfo& info, SampleWriter& out) mutable {
      const Position told{-1, -1, info.iteration, info.epoch_idx};
      return samples.write(info.iteration * rows, rows, told, out);
    });
  } else {
    source.callback = make_iterable(workload);
  }
  return source;
}

}  // namespace feedline::conformance
