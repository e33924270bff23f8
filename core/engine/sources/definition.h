#pragma once

#include "feedline/source.h"

namespace feedline {

/// Whether one call gives a whole batch.
inline bool is_batched(const Source& source) {
  const auto* iterable = std::get_if<Iterable>(&source.callback);
  return iterable != nullptr ? iterable->batched
                             : !std::holds_alternative<SampleCallback>(source.callback);
}

/// What external_source() was given, validated. `options.outputs` has one entry per output.
struct SourceDefinition {
  Source source;
  SourceOptions options;

  const Iterable* iterable() const { return std::get_if<Iterable>(&source.callback); }
  bool is_fed() const { return std::holds_alternative<std::monostate>(source.callback); }
  bool cycles_quietly() const {
    return iterable() != nullptr && iterable()->cycle == Iterable::Cycle::kQuiet;
  }
  /// Whether a reset starts the data over, which makes anything fetched ahead stale.
  bool rewinds() const {
    return iterable() != nullptr ? iterable()->cycle != Iterable::Cycle::kNo : !is_fed();
  }
};

}  // namespace feedline
