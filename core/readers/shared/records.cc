#include "readers/shared/records.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "base/fail.h"

namespace feedline {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename T>
T number_at(std::string_view bytes, std::size_t offset) {
  T value{};
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

[[noreturn]] void refuse_record(const ShardIndex& before, std::uint64_t offset,
                                const char* format) {
  fail("it is cut off or damaged in sample {}, at byte {}, or is no {} file; copy it again",
       before.offsets.size(), offset, format);
}

[[noreturn]] void refuse_span() {
  fail("it is not one whole record, so the index is not this file's; leave the index out");
}

/// A length and its checksum come before the data, and the data's checksum after it.
constexpr std::size_t kTfHeadBytes = 12, kTfFrameBytes = 16;

std::uint32_t masked_crc(std::string_view bytes) {
  constexpr std::size_t kMostAtOnce = 1 << 30;
  std::uint32_t crc = UINT32_MAX;
  for (std::size_t at = 0; at < bytes.size(); at += kMostAtOnce) {
    const std::string_view piece = bytes.substr(at, kMostAtOnce);
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it only reads them.
    auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(piece.data()));
    crc = crc32_iscsi(data, static_cast<int>(piece.size()), crc);
  }
  return std::rotr(~crc, 15) + 0xA282EAD8U;
}

/// With its frame, if the head is sound and the record fits in `room`.
std::optional<std::uint64_t> tfrecord_length(std::string_view head, std::uint64_t room) {
  if (room < kTfFrameBytes) return std::nullopt;
  const auto length = number_at<std::uint64_t>(head, 0);
  const bool is_sound = masked_crc(head.substr(0, 8)) == number_at<std::uint32_t>(head, 8);
  if (!is_sound || length > room - kTfFrameBytes) return std::nullopt;
  return length + kTfFrameBytes;
}

/// A RecordIO record is cut into pieces wherever its data holds the magic number.
constexpr std::string_view kRecordIoMagic = "\x0A\x23\xD7\xCE";
constexpr std::size_t kPieceHeadBytes = 8;

struct RecordPiece {
  std::size_t length, with_frame;
  bool is_last;
};

std::optional<RecordPiece> piece_of(std::string_view head, std::uint64_t room, bool is_first) {
  if (room < kPieceHeadBytes || !head.starts_with(kRecordIoMagic)) return std::nullopt;
  const auto word = number_at<std::uint32_t>(head, 4);
  // 0 is a whole record, and 1, 2 and 3 are its start, a middle and its end.
  const std::uint32_t kind = word >> 29;
  const std::size_t length = word & ((1U << 29) - 1);
  const std::size_t with_frame = kPieceHeadBytes + (length + 3) / 4 * 4;
  if (kind > 3 || is_first != (kind < 2) || with_frame > room) return std::nullopt;
  return RecordPiece{length, with_frame, kind == 0 || kind == 3};
}

}  // namespace

bool starts_as_tfrecord(std::string_view start) {
  return start.size() >= kTfHeadBytes && tfrecord_length(start, UINT64_MAX);
}

ShardIndex index_tfrecord(Shard& shard) {
  ShardIndex index;
  for (std::uint64_t at = 0; at < shard.info().size; at += index.lengths.back()) {
    const auto length = tfrecord_length(shard.peek(at, kTfHeadBytes), shard.info().size - at);
    if (!length) refuse_record(index, at, "TFRecord");
    index.add_span(at, *length);
  }
  return index;
}

ShardIndex parse_tfrecord_index(IndexText text, std::uint64_t shard_bytes) {
  ShardIndex index;
  std::uint64_t end = 0;
  while (text.next_line()) {
    if (text.number(0) != end) text.refuse("it does not start where the line before ends");
    index.add_span(end, text.number(1));
    end += text.number(1);
  }
  if (end != shard_bytes) {
    text.refuse(fmt::format("it ends at byte {}, and the shard at {}", end, shard_bytes));
  }
  return index;
}

std::string_view open_tfrecord(std::string_view span) {
  if (tfrecord_length(span, span.size()) != span.size()) refuse_span();
  const std::string_view data = span.substr(kTfHeadBytes, span.size() - kTfFrameBytes);
  if (masked_crc(data) != number_at<std::uint32_t>(span, span.size() - 4)) {
    fail_sample("its bytes do not match their checksum; copy the shard again");
  }
  return data;
}

bool starts_as_recordio(std::string_view start) { return start.starts_with(kRecordIoMagic); }

ShardIndex index_recordio(Shard& shard) {
  ShardIndex index;
  const std::uint64_t size = shard.info().size;
  for (std::uint64_t start = 0, at = 0; start < size;) {
    const auto piece = piece_of(shard.peek(at, kPieceHeadBytes), size - at, at == start);
    if (!piece) refuse_record(index, at, "RecordIO");
    at += piece->with_frame;
    if (!piece->is_last) continue;
    index.add_span(start, at - start);
    start = at;
  }
  return index;
}

std::vector<std::uint64_t> parse_recordio_index(IndexText text) {
  std::vector<std::uint64_t> offsets;
  while (text.next_line()) offsets.push_back(text.number(1));
  std::ranges::sort(offsets);
  if (std::ranges::adjacent_find(offsets) != offsets.end()) text.refuse("an offset is there twice");
  return offsets;
}

std::string_view open_recordio(std::string_view span, std::string& joined) {
  for (bool is_first = true;; is_first = false) {
    const auto piece = piece_of(span, span.size(), is_first);
    if (!piece || piece->is_last != (piece->with_frame == span.size())) refuse_span();
    const std::string_view data = span.substr(kPieceHeadBytes, piece->length);
    if (is_first && piece->is_last) return data;
    joined += data;
    if (piece->is_last) return joined;
    joined += kRecordIoMagic;
    span.remove_prefix(piece->with_frame);
  }
}

ImageRecord split_image_record(std::string_view data) {
  // The header is a count of labels, a label and two ids. If the count is not 0, that many labels
  // follow the header and take the place of its own.
  constexpr std::size_t kHeaderBytes = 24;
  const std::size_t more =
      data.size() < kHeaderBytes ? 0 : number_at<std::uint32_t>(data, 0) * sizeof(float);
  if (data.size() < kHeaderBytes + more) fail_sample("it is too short for its labels");
  return {more == 0 ? data.substr(sizeof(std::uint32_t), sizeof(float))
                    : data.substr(kHeaderBytes, more),
          data.substr(kHeaderBytes + more)};
}

}  // namespace feedline
