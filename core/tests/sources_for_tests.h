#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <vector>

#include "feedline/error.h"
#include "feedline/pipeline.h"
#include "feedline/source.h"

namespace feedline::test {

using Ids = std::vector<std::int64_t>;

inline void write_id(SampleWriter& out, std::int64_t id) { out.add(0, TensorView::of(&id, {})); }

/// Gives 1000 * epoch + index for `size` samples an epoch. Its recipe is the size.
inline Source counting(std::int64_t size) {
  return {.callback = SampleCallback([size](const SampleInfo& info, SampleWriter& out) {
            if (info.idx_in_epoch >= size) return false;
            write_id(out, 1000 * info.epoch_idx + info.idx_in_epoch);
            return true;
          }),
          .recipe = std::to_string(size)};
}

/// Gives `size` batches of one sample, counting from 0.
inline Source listing(std::int64_t size, Iterable::Cycle cycle) {
  const auto start = [size] {
    return [size, next = std::int64_t{0}](SampleWriter& out) mutable {
      if (next == size) return false;
      write_id(out, next++);
      return true;
    };
  };
  return {.callback = Iterable{.start = start, .cycle = cycle}};
}

using File = std::vector<std::uint8_t>;

/// The files in turn, for ever.
inline Node files_from(std::vector<File> files) {
  const SampleCallback give = [files = std::move(files)](const SampleInfo& info,
                                                         SampleWriter& out) {
    const File& file = files[info.idx_in_epoch % files.size()];
    out.add(0, TensorView::of(file.data(), {std::ssize(file)}));
    return true;
  };
  return external_source({give})[0];
}

inline Node through(std::string_view name, const Node& input, ArgumentMap arguments = {}) {
  return call(name, {input}, std::move(arguments))[0];
}

inline Ids ids_of(const Tensor& tensor) {
  const auto values = tensor.values<const std::int64_t>();
  return {values.begin(), values.end()};
}

/// One output's ids up to the end of the epoch.
inline Ids drain(Pipeline& pipeline, std::size_t output = 0) {
  Ids ids;
  while (const auto outputs = pipeline.run()) {
    for (const std::int64_t id : ids_of((*outputs)[output].as_tensor())) ids.push_back(id);
  }
  return ids;
}

template <typename Type = Error>
auto fails_with(const std::string& words) {
  return testing::ThrowsMessage<Type>(testing::HasSubstr(words));
}

}  // namespace feedline::test
