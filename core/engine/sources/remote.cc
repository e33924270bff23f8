#include "engine/sources/remote.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/random.h"
#include "base/wire.h"
#include "engine/workers/errors.h"
#include "engine/workers/launchers.h"
#include "engine/workers/serve.h"

// A reply is the samples' bytes, then an index of them, then a Footer.
namespace feedline {
namespace {

/// Followed by `rank` extents.
struct IndexEntry {
  std::uint64_t offset;
  std::uint32_t output;
  std::uint16_t dtype;
  std::uint16_t rank;
};

struct Footer {
  std::uint64_t index_offset;
  std::uint64_t count;
  std::uint64_t last;
};

class SharedMemoryWriter : public RowWriter {
 public:
  SharedMemoryWriter(const RangeRequest& request, ReplyWriter& reply)
      : RowWriter(request.outputs, request.batch_size, request.limit), reply_(reply) {}

  void begin_call() override {
    RowWriter::begin_call();
    reply_.set_step(rows());
  }

  void finish(bool last) {
    const Footer footer{reply_.append(index_.data(), index_.size()), rows(), last ? 1U : 0U};
    reply_.append(&footer, sizeof(footer));
  }

 private:
  void store(std::size_t output, std::size_t /*row*/, const TensorView& sample) override {
    put(index_,
        IndexEntry{.offset = reply_.append(sample.data, sample.bytes(), size_of(sample.dtype)),
                   .output = static_cast<std::uint32_t>(output),
                   .dtype = static_cast<std::uint16_t>(sample.dtype),
                   .rank = static_cast<std::uint16_t>(sample.shape.rank())});
    index_.append(reinterpret_cast<const char*>(sample.shape.begin()),
                  sample.shape.rank() * sizeof(std::int64_t));
  }

  ReplyWriter& reply_;
  std::string index_;
};

std::uint64_t seed_of(const RangeRequest& request, std::uint64_t first) {
  if (request.ordinal) return hash_of({request.key, *request.ordinal});
  const BatchInfo& batch = request.range.batch;
  const auto epoch = static_cast<std::uint64_t>(batch.epoch_idx);
  if (request.first_place) {
    return hash_of({request.key, epoch, *request.first_place + first * request.place_stride});
  }
  return hash_of({request.key, epoch, static_cast<std::uint64_t>(batch.iteration), first});
}

/// A source and its progress, in a worker process.
class Served {
 public:
  explicit Served(Source source) : source_(std::move(source)), producer_(source_) {}

  void answer(const RangeRequest& request, Chosen chosen, ReplyWriter& reply) {
    SharedMemoryWriter out(request, reply);
    const Range& range = request.range;
    const std::uint64_t seeded_rows = request.first_place ? 1 : request.seeded_rows;
    try {
      bool more = true;
      for (std::uint64_t done = 0; more && done < range.count; done += seeded_rows) {
        if (source_.seed) source_.seed(seed_of(request, range.first + done));
        Range so_far = range;
        so_far.count = std::min(done + seeded_rows, range.count);
        more = producer_.produce(so_far, chosen, out);
      }
      out.finish(!more);
    } catch (const std::exception& error) {
      if (!std::holds_alternative<SampleCallback>(source_.callback)) throw;
      const std::uint64_t index =
          out.rows() < chosen.size()
              ? chosen[out.rows()]
              : range.batch.iteration * request.batch_size + range.first + out.rows();
      rethrow_naming_type(error, fmt::format("sample {}", index));
    }
  }

 private:
  Source source_;
  Producer producer_;
};

}  // namespace

std::string encode_request(const RangeRequest& request, Chosen chosen, const std::string& recipe) {
  std::string bytes;
  put(bytes, request);
  for (const std::int64_t sample : chosen) put(bytes, sample);
  return bytes + recipe;
}

RangeResult decode_reply(const Reply& reply, std::size_t outputs) {
  if (reply.error) std::rethrow_exception(reply.error);
  const auto expect = [](bool condition) {
    if (!condition) fail("a worker's reply is malformed");
  };
  const std::string_view bytes(reinterpret_cast<const char*>(reply.data.get()), reply.size);
  expect(bytes.size() >= sizeof(Footer));
  const std::size_t footer_offset = bytes.size() - sizeof(Footer);
  const auto footer = WireReader(bytes.substr(footer_offset)).get<Footer>();
  expect(footer.index_offset <= footer_offset);

  RangeResult result{.rows = Rows(outputs), .count = footer.count, .last = footer.last != 0};
  WireReader index(bytes.substr(footer.index_offset, footer_offset - footer.index_offset));
  expect(result.count <= index.rest().size() / sizeof(IndexEntry));
  for (auto& samples : result.rows) samples.reserve(result.count);
  while (!index.rest().empty()) {
    const auto entry = index.get<IndexEntry>();
    expect(entry.output < outputs && entry.rank <= Shape::kMaxRank &&
           entry.dtype <= static_cast<std::uint16_t>(DType::kBool) &&
           entry.offset <= footer.index_offset);
    expect(entry.offset % size_of(static_cast<DType>(entry.dtype)) == 0);
    std::array<std::int64_t, Shape::kMaxRank> extents{};
    for (std::size_t axis = 0; axis < entry.rank; ++axis) extents[axis] = index.get<std::int64_t>();
    const Tensor& sample = result.rows[entry.output].emplace_back(
        std::shared_ptr<std::byte>(reply.data, reply.data.get() + entry.offset),
        static_cast<DType>(entry.dtype), Shape(std::span(extents.data(), entry.rank)));
    expect(sample.bytes() <= footer.index_offset - entry.offset);
  }
  for (auto& samples : result.rows) {
    expect(samples.size() >= result.count);
    samples.resize(result.count);
  }
  return result;
}

void serve_ranges(int socket, const std::function<Source(std::size_t, const std::string&)>& find) {
  std::map<std::size_t, Served> sources;
  serve(socket, [&](std::string_view bytes, ReplyWriter& reply) {
    WireReader reader(bytes);
    const auto request = reader.get<RangeRequest>();
    std::vector<std::int64_t> chosen(request.first_place ? request.range.count : 0);
    for (std::int64_t& sample : chosen) sample = reader.get<std::int64_t>();
    if (!sources.contains(request.source)) {
      sources.emplace(request.source, find(request.source, std::string(reader.rest())));
    }
    sources.at(request.source).answer(request, chosen, reply);
  });
}

void serve_sources(int socket, const SourceFactory& factory) {
  serve_ranges(socket, [&](std::size_t, const std::string& recipe) { return factory(recipe); });
}

void serve_if_worker(const SourceFactory& factory) {
  run_if_spawned([&](int socket) { serve_sources(socket, factory); });
}

}  // namespace feedline
