#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "engine/graph/operator.h"
#include "engine/order/order.h"

namespace feedline {

/// An operator that serves a fixed list of samples. It only reads the sample it is told to:
/// sharding, shuffling and padding are the same for all readers, and are Order's.
class Reader : public Operator {
 public:
  virtual std::int64_t size() const = 0;
  /// Sets every output. Called on many threads at once.
  virtual void read(std::int64_t index, Sample& sample) const = 0;
  /// For messages: the sample's file.
  virtual std::string describe(std::int64_t index) const = 0;
  /// A hash of the list of samples that stays the same when the data moves to another folder.
  /// Checkpoints keep it, so it must never change between releases.
  virtual std::uint64_t fingerprint() const = 0;
  /// A reader over the list that these arguments gave when checkpoints had format 1, for restoring
  /// one. Null if that list is this one, or is empty. It may list the data again.
  virtual std::unique_ptr<Reader> as_listed_by_format_1() const { return nullptr; }

 private:
  void run(Sample& /*sample*/) const final {}
};

/// Adds what all readers share to a reader's schema.
Schema reader_schema(Schema schema);

/// The order that a reader's arguments ask for. Throws Error if they contradict each other.
Order order_of(const Arguments& arguments, std::int64_t size, std::int64_t batch_size);

}  // namespace feedline
