#include "readers/shared/npy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "base/text.h"

namespace feedline {
namespace {

/// What follows `'key':` in the header, which is a Python dict.
std::string_view entry_of(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(fmt::format("'{}':", key));
  if (at == std::string_view::npos) fail_sample("its header has no {}", key);
  header.remove_prefix(at + key.size() + 3);
  return header.substr(std::min(header.find_first_not_of(' '), header.size()));
}

DType dtype_in(std::string_view header) {
  // In DType's order.
  constexpr std::array kCodes = {"'|u1'", "'<u2'", "'<u4'", "'<u8'", "'|i1'", "'<i2'",
                                 "'<i4'", "'<i8'", "'<f2'", "'<f4'", "'<f8'", "'|b1'"};
  const std::string_view rest = entry_of(header, "descr").substr(0, 16);
  const std::string_view code = rest.substr(0, rest.find(','));
  const auto* known = std::ranges::find(kCodes, code);
  if (known == kCodes.end()) {
    fail_sample("its type is {}; save it as little-endian integers, floats or booleans", code);
  }
  return static_cast<DType>(known - kCodes.begin());
}

/// Refuses a shape that does not fill exactly `bytes`.
Shape shape_in(std::string_view header, DType dtype, std::size_t bytes) {
  std::string_view rest = entry_of(header, "shape");
  rest = rest.substr(0, rest.find(')'));
  std::vector<std::int64_t> extents;
  std::int64_t needed = static_cast<std::int64_t>(size_of(dtype)), unless_empty = needed;
  constexpr std::string_view kGaps = "(, L";  // Python 2 wrote an L after a number.
  for (std::size_t at = rest.find_first_not_of(kGaps); at != std::string_view::npos;) {
    const std::size_t end = rest.find_first_of(kGaps, at);
    const std::int64_t extent = parse_integer<std::int64_t>(rest.substr(at, end - at)).value_or(-1);
    if (extent < 0 || extents.size() == Shape::kMaxRank ||
        __builtin_mul_overflow(unless_empty, std::max<std::int64_t>(extent, 1), &unless_empty)) {
      fail_sample("its shape is damaged, or has more than {} axes", Shape::kMaxRank);
    }
    needed *= extents.emplace_back(extent);
    at = rest.find_first_not_of(kGaps, end);
  }
  if (static_cast<std::size_t>(needed) != bytes) {
    fail_sample("it has {} bytes of data where its header calls for {}; save it again", bytes,
                needed);
  }
  return Shape(extents);
}

Tensor from_column_major(const std::byte* data, DType dtype, const Shape& shape) {
  Tensor result = Tensor::allocate(dtype, shape);
  const std::size_t width = size_of(dtype), rank = shape.rank();
  std::vector<std::int64_t> at(rank), strides(rank, static_cast<std::int64_t>(width));
  for (std::size_t axis = 1; axis < rank; ++axis)
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  for (std::size_t done = 0, bytes = result.bytes(); done < bytes; done += width) {
    std::memcpy(result.data() + done, data, width);
    for (std::size_t axis = rank; axis-- > 0;) {
      if (++at[axis] < shape[axis]) {
        data += strides[axis];
        break;
      }
      data -= (shape[axis] - 1) * strides[axis];
      at[axis] = 0;
    }
  }
  return result;
}

}  // namespace

Tensor parse_npy(const Tensor& file) {
  const std::string_view bytes(reinterpret_cast<const char*>(file.data()), file.bytes());
  if (bytes.size() < 12 || !bytes.starts_with("\x93NUMPY") || bytes[6] < 1 || bytes[6] > 3) {
    fail_sample("it is no .npy file; write it with `numpy.save`");
  }
  const std::size_t length_bytes = bytes[6] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, bytes.data() + 8, length_bytes);
  const std::size_t start = 8 + length_bytes + length;
  if (start > bytes.size()) fail_sample("it is cut off in its header; save it again");
  const std::string_view header = bytes.substr(8 + length_bytes, length);
  const DType dtype = dtype_in(header);
  const Shape shape = shape_in(header, dtype, bytes.size() - start);
  std::byte* data = file.data() + start;
  if (dtype == DType::kBool &&
      bytes.find_first_not_of("\0\1", start, 2) != std::string_view::npos) {
    fail_sample("it has booleans that are neither 0 nor 1");
  }
  if (entry_of(header, "fortran_order").starts_with("True")) {
    return from_column_major(data, dtype, shape);
  }
  if (start % size_of(dtype) != 0) return Tensor::copy_of({data, dtype, shape});
  return {{file.storage(), data}, dtype, shape};
}

}  // namespace feedline
