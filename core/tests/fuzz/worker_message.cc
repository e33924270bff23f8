#include <algorithm>

#include "base/wire.h"
#include "engine/sources/remote.h"
#include "engine/workers/errors.h"
#include "fixtures/fuzzing/target.h"

namespace feedline::fuzzing {
namespace {

constexpr std::size_t kOutputs = 2;

bool accepts_reply(std::string_view input) {
  std::vector<std::byte> memory(input.size());
  std::ranges::copy(input, reinterpret_cast<char*>(memory.data()));
  RangeResult result;
  try {
    result = decode_reply({{memory.data(), [](std::byte*) {}}, memory.size()}, kOutputs);
  } catch (const Error&) {
    return false;
  }
  require(result.rows.size() == kOutputs, "a reply has every output");
  for (const auto& samples : result.rows) {
    require(samples.size() == result.count, "each output has every row");
    for (const Tensor& sample : samples) {
      const auto offset = static_cast<std::size_t>(sample.data() - memory.data());
      require(offset <= memory.size() && sample.bytes() <= memory.size() - offset,
              "a sample lies within the reply");
      require(offset % size_of(sample.dtype()) == 0, "a sample is aligned for its type");
    }
  }
  return true;
}

std::string encode_again(const std::exception_ptr& decoded) {
  try {
    std::rethrow_exception(decoded);
  } catch (const Error& error) {
    require(error.kind() <= ErrorKind::kAssertion, "an error is of a known kind");
    return encode_error(error);
  }
}

bool accepts_error(std::string_view input) {
  std::exception_ptr decoded;
  try {
    decoded = decode_error(input);
  } catch (const Error&) {
    return false;
  }
  const std::string bytes = encode_again(decoded);
  require(encode_again(decode_error(bytes)) == bytes, "an error survives a round trip");
  return true;
}

bool accepts_worker_message(std::string_view input) {
  const bool is_reply = accepts_reply(input);
  return accepts_error(input) || is_reply;
}

/// One row, with an int16 of shape [2, 2] in each output.
std::string sample_reply() {
  constexpr std::uint64_t kSampleBytes = 8;
  std::string bytes(kOutputs * kSampleBytes, 'x');
  for (std::uint32_t output = 0; output < kOutputs; ++output) {
    put(bytes, output * kSampleBytes);
    put(bytes, output);
    put(bytes, std::array<std::uint16_t, 2>{static_cast<std::uint16_t>(DType::kInt16), 2});
    put(bytes, std::array<std::int64_t, 2>{2, 2});
  }
  put(bytes, std::array<std::uint64_t, 3>{kOutputs * kSampleBytes, 1, 0});
  return bytes;
}

Texts worker_message_seeds() {
  return {sample_reply(), encode_error(Error("no such key", ErrorKind::kKey)),
          encode_error(WorkerError("sample 3: bad", "ValueError", "pickle"))};
}

const Registration kWorkerMessage("worker_message", {accepts_worker_message, worker_message_seeds});

}  // namespace
}  // namespace feedline::fuzzing
