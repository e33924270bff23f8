#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/graph/operator.h"
#include "engine/order/order.h"
#include "sampling/sequence.h"
#include "storage/storage.h"

namespace feedline {

/// The bytes of the parts that a reader has located. They may have been read long before.
class Parts {
 public:
  /// As a uint8 tensor of one axis. Call it once for a part. Throws as Storage::read.
  virtual Tensor take(std::size_t part) = 0;

 protected:
  ~Parts() = default;
};

/// An operator that serves a fixed list of samples. It only says where a sample's bytes lie, and
/// what they mean: reading, sharding, shuffling and padding are the same for all readers.
class Reader : public Operator {
 public:
  virtual std::int64_t size() const = 0;
  /// It must not touch the storage, or throw.
  virtual std::vector<Part> locate(std::int64_t index) const = 0;
  /// Sets every output. Called on many threads at once.
  virtual void unpack(std::int64_t index, Parts& parts, Sample& sample) const = 0;
  /// For messages: the sample's file.
  virtual std::string describe(std::int64_t index) const = 0;
  /// A hash of the list of samples that stays the same when the data moves to another folder.
  /// Checkpoints keep it, so it must never change between releases.
  virtual std::uint64_t fingerprint() const = 0;
  /// The sequence that an Order makes of its samples. Throws Error if they do not suit it.
  virtual std::unique_ptr<Sequence> sequence(const Order& order) const {
    return sequence_of(order, size());
  }
  /// A reader over the list that these arguments gave when checkpoints had format 1, for restoring
  /// one. Null if that list is this one, or is empty. It may list the data again.
  virtual std::unique_ptr<Reader> as_listed_by_format_1() const { return nullptr; }

 private:
  void run(Sample& /*sample*/) const final {}
};

/// Adds what all readers share to a reader's schema.
Schema reader_schema(Schema schema);

/// Requires a reader's call. Throws Error if its data cannot be listed.
std::unique_ptr<Reader> open_reader(const OperatorCall& call);

/// The order that DALI's arguments ask for. Throws Error if they contradict each other.
std::shared_ptr<const SampleOrder> shard_order_of(const Arguments& arguments, std::int64_t size,
                                                  std::int64_t batch_size);

}  // namespace feedline
