#include <fmt/format.h>

#include <algorithm>

#include "feedline/error.h"
#include "fixtures/fuzzing/target.h"
#include "readers/shared/npy.h"
#include "readers/shared/records.h"
#include "readers/shared/tar_index.h"
#include "readers/shared/tf_example.h"

namespace feedline::fuzzing {
namespace {

using std::string_literals::operator""s;

template <void (*kParse)(std::string_view)>
bool unless_refused(std::string_view input) try {
  kParse(input);
  return true;
} catch (const Error&) {
  return false;
}

Texts spans_of(const ShardIndex& index, std::string_view shard) {
  Texts spans;
  for (std::size_t i = 0; i < index.offsets.size(); ++i) {
    require(index.offsets[i] <= shard.size() && index.lengths[i] <= shard.size() - index.offsets[i],
            "each span lies in its shard");
    spans.emplace_back(shard.substr(index.offsets[i], index.lengths[i]));
  }
  return spans;
}

void read_tar(std::string_view bytes) {
  Shard shard("shard", bytes);
  for (const std::string& span : spans_of(index_tar(shard, {{"a"}}), bytes)) is_tar_member(span);
}

Texts tar_seeds() {
  std::string tar(2048, '\0');
  tar.replace(0, 3, "x.a").replace(100, 7, "0000644").replace(124, 11, "00000000003");
  tar.replace(148, 9, "        0").replace(512, 3, "abc");
  unsigned sum = 0;
  for (const char byte : tar.substr(0, kTarHeaderBytes)) sum += static_cast<unsigned char>(byte);
  return {tar.replace(148, 6, fmt::format("{:06o}", sum))};
}

void read_tar_index(std::string_view text) {
  const std::string bytes(4096, '\0');
  Shard shard("shard", bytes);
  spans_of(parse_tar_index({text, "index"}, shard, {{"a"}}), bytes);
}

void read_tfrecord(std::string_view bytes) {
  Shard shard("shard", bytes);
  for (const std::string& span : spans_of(index_tfrecord(shard), bytes)) open_tfrecord(span);
}

void read_record_indices(std::string_view text) {
  require(std::ranges::is_sorted(parse_recordio_index({text, "index"})), "offsets are sorted");
  const std::string shard(40, '\0');
  spans_of(parse_tfrecord_index({text, "index"}, shard.size()), shard);
}

void read_recordio(std::string_view bytes) {
  Shard shard("shard", bytes);
  for (const std::string& span : spans_of(index_recordio(shard), bytes)) {
    std::string joined;
    require(open_recordio(span, joined).size() < span.size(), "a record is less than its frame");
  }
}

void read_example(std::string_view message) {
  for (const auto& [name, feature] : parse_example(message)) {
    require(feature.strings.empty() + feature.floats.empty() + feature.integers.empty() >= 2,
            "a feature has one type");
  }
}

void read_npy(std::string_view bytes) {
  const Tensor file = Tensor::copy_of({bytes.data(), DType::kUInt8, {std::ssize(bytes)}});
  require(parse_npy(file).bytes() < bytes.size(), "an array is smaller than its file");
}

Texts npy_seeds() {
  Texts seeds;
  for (const char* order : {"False", "True "}) {
    seeds.push_back("\x93NUMPY\x01\x00\x3B\x00{'descr': '<u2', 'fortran_order': "s + order +
                    ", 'shape': (2, 3), }abcdefghijkl");
  }
  return seeds;
}

const Registration kTar("tar", {unless_refused<read_tar>, tar_seeds});
const Registration kTarIndex(
    "tar_index",
    {unless_refused<read_tar_index>, [] {
       return Texts{"v1.2 2\na 512 3 x y.a\nb 1024 0 z.b a 1536 1 z.a\n", "v1.1 1\na 512 3\n"};
     }});
const Registration kTfRecord("tfrecord",
                             {unless_refused<read_tfrecord>, [] {
                                return Texts{"\0\0\0\0\0\0\0\0\x29\x03\x98\x07\xD8\xEA\x82\xA2"s};
                              }});
const Registration kRecordIndex("record_index", {unless_refused<read_record_indices>,
                                                 [] { return Texts{"0 16\n16 24\n"}; }});
const Registration kRecordIo(
    "recordio",
    {unless_refused<read_recordio>,
     [] { return Texts{"\x0A\x23\xD7\xCE\x04\0\0\x20wxyz\x0A\x23\xD7\xCE\x01\0\0\x60z\0\0\0"s}; }});
const Registration kExample("tf_example",
                            {unless_refused<read_example>, [] {
                               return Texts{
                                   "\x0A\x0C\x0A\x0A\x0A\x01x\x12\x05\x1A\x03\x0A\x01\x07",
                                   "\x0A\x0F\x0A\x0D\x0A\x01x\x12\x08\x12\x06\x0A\x04wxyz"};
                             }});
const Registration kNpy("npy", {unless_refused<read_npy>, npy_seeds});

}  // namespace
}  // namespace feedline::fuzzing
