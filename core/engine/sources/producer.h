#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/sample_limit.h"
#include "feedline/source.h"

namespace feedline {

/// Counts what a callback writes, and leaves the storing to a subclass.
class RowWriter : public SampleWriter {
 public:
  RowWriter(std::size_t outputs, std::size_t batch_size, SampleLimit limit)
      : counts_(outputs), batch_size_(batch_size), limit_(limit) {}
  virtual ~RowWriter() = default;

  void add(std::size_t output, const TensorView& sample) final;

  /// The rows of the calls that have succeeded. Anything stored beyond them is to be ignored.
  std::size_t rows() const { return rows_; }
  std::size_t batch_size() const { return batch_size_; }
  /// Forgets what a failed or final call left.
  virtual void begin_call() { counts_.assign(counts_.size(), rows_); }
  /// Throws Error unless the call wrote one row, or if `batched` any number, to every output.
  void end_call(bool batched);

 private:
  virtual void store(std::size_t output, std::size_t row, const TensorView& sample) = 0;

  std::vector<std::size_t> counts_;
  std::size_t batch_size_;
  SampleLimit limit_;
  std::size_t rows_ = 0;
};

/// Rows [first, first + count) of one batch. A batched source is always asked for all of them.
struct Range {
  BatchInfo batch;
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  /// How often the source has been rewound.
  std::uint64_t generation = 0;
};

/// The samples that the job's order has chosen for a range's rows. Empty without an order.
using Chosen = std::span<const std::int64_t>;

/// Calls a source, whichever its kind, in the pipeline's process or in a worker.
class Producer {
 public:
  explicit Producer(const Source& source) : source_(source) {}

  /// Writes the rows of `range` that `out` still lacks; after an exception, call it again to carry
  /// on from the sample that failed. False if the data ended first.
  bool produce(const Range& range, Chosen chosen, RowWriter& out);

 private:
  bool call(const Range& range, Chosen chosen, RowWriter& out);
  bool advance(const Iterable& iterable, RowWriter& out);

  const Source& source_;
  Iterable::Next next_;
  std::uint64_t generation_ = 0;
  bool exhausted_ = false;
};

}  // namespace feedline
