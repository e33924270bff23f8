#include "readers/shared/tar_index.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <exception>
#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/arithmetic.h"
#include "base/fail.h"

namespace feedline {
namespace {

struct TarMember {
  std::string extension;
  /// Of its data. None for a link that leads nowhere in the shard, or a sparse file.
  std::optional<std::uint64_t> offset;
  std::uint64_t size = 0;
};

/// A sample's name, and what follows the first dot of the file's own name.
std::pair<std::string_view, std::string_view> split_member_name(std::string_view name) {
  const std::size_t base = name.rfind('/') + 1;  // 0 if there is none.
  const std::size_t dot = name.find('.', base);
  if (dot == std::string_view::npos || dot == base) return {};
  return {name.substr(0, dot), name.substr(dot + 1)};
}

/// Turns samples into spans.
class TarSamples {
 public:
  explicit TarSamples(const TarSelection& selection) : selection_(selection) {
    for (const std::string& list : selection.extensions) lists_.push_back(fenced(list));
  }

  void add(const std::string& name, const std::vector<TarMember>& members) {
    if (members.empty()) return;
    if (!seen_.insert(name).second) {
      fail("the members of sample {} lie apart; write it again with `tar --sort=name`", name);
    }
    std::vector<const TarMember*> chosen;
    for (std::size_t span = 0; span < lists_.size(); ++span) {
      chosen.push_back(choose(name, members, span));
      if (chosen.back() == nullptr && selection_.missing == TarSelection::Missing::kSkip) return;
    }
    for (const TarMember* member : chosen) {
      if (member == nullptr) {
        index_.add_span(0, 0);
      } else if (member->offset) {
        index_.add_span(*member->offset - kTarHeaderBytes, member->size + kTarHeaderBytes);
      } else {
        fail("{}.{} is a link or a sparse file; write it again with `tar --dereference`", name,
             member->extension);
      }
    }
    index_.add_name(name);
  }

  /// Members that lie apart look like missing ones at first, so this waits for the end.
  ShardIndex finish() {
    if (!lack_.empty()) fail("{}", lack_);
    return std::move(index_);
  }

 private:
  std::string fenced(std::string_view text) const {
    std::string result = fmt::format(";{};", text);
    for (char& c : result) {
      if (!selection_.is_case_sensitive && c >= 'A' && c <= 'Z') c += 'a' - 'A';
    }
    return result;
  }

  const TarMember* choose(const std::string& name, const std::vector<TarMember>& members,
                          std::size_t span) {
    const TarMember* first = nullptr;
    for (const TarMember& member : members) {
      if (lists_[span].find(fenced(member.extension)) == std::string::npos) continue;
      if (first != nullptr && first->extension == member.extension) {
        fail("{}.{} is there twice; give each sample a name of its own", name, member.extension);
      }
      if (first == nullptr) first = &member;
    }
    if (first == nullptr && selection_.missing == TarSelection::Missing::kError && lack_.empty()) {
      std::vector<std::string_view> others;
      others.reserve(members.size());
      for (const TarMember& member : members) others.emplace_back(member.extension);
      lack_ = fmt::format(
          R"(sample {} has no "{}", only "{}"; add to `ext`, or set `missing_component_behavior` )"
          R"(to "skip" or "empty")",
          name, selection_.extensions[span], fmt::join(others, ";"));
    }
    return first;
  }

  ShardIndex index_;
  const TarSelection& selection_;
  std::vector<std::string> lists_;
  std::unordered_set<std::string> seen_;
  std::string lack_;
};

/// libarchive over a shard, passing over the members' data.
class TarHeaders {
 public:
  TarHeaders(Shard& shard, std::uint64_t start)
      : shard_(shard), start_(start), position_(start), data_end_(start) {
    archive_read_support_format_tar(tar_.get());
    // Otherwise all but the first of some files joined by `cat` would be lost.
    archive_read_set_options(tar_.get(), "read_concatenated_archives");
    check(archive_read_open2(tar_.get(), this, nullptr, read, skip, nullptr));
  }

  /// Null at the end.
  archive_entry* next() {
    if (!is_sparse_) check_zeros();
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(tar_.get(), &entry);
    check(status);
    if (status == ARCHIVE_EOF) {
      if (!is_sparse_ &&
          round_up(data_end_, kTarHeaderBytes) + kTarHeaderBytes > shard_.info().size)
        refuse("it has no end mark");
      return nullptr;
    }
    const char* name = archive_entry_pathname(entry);
    latest_ = name != nullptr ? name : "";
    data_end_ = offset() + archive_entry_size(entry);
    is_sparse_ = archive_entry_sparse_count(entry) > 0;
    if (data_end_ > shard_.info().size && !is_sparse_) {
      refuse("that member lacks its end");
    }
    return entry;
  }
  const std::string& name() const { return latest_; }
  /// Of the latest member's data.
  std::uint64_t offset() const { return start_ + archive_filter_bytes(tar_.get(), 0); }

 private:
  static la_ssize_t read(archive* /*tar*/, void* data, const void** bytes) {
    auto& self = *static_cast<TarHeaders*>(data);
    try {
      const std::string& window = self.lent_ = self.shard_.peek(self.position_, 1);
      self.position_ += window.size();
      *bytes = window.data();
      return std::ssize(window);
    } catch (const std::exception&) {
      self.error_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }
  static la_int64_t skip(archive* /*tar*/, void* data, la_int64_t count) {
    auto& self = *static_cast<TarHeaders*>(data);
    const auto left = static_cast<la_int64_t>(self.shard_.info().size - self.position_);
    self.position_ += std::min(count, left);
    return std::min(count, left);
  }

  /// libarchive passes over any zeros, but more than an end mark and its padding are lost members.
  void check_zeros() {
    constexpr std::size_t kEndMark = 2 * kTarHeaderBytes, kRecord = 20 * kTarHeaderBytes;
    const std::uint64_t from = round_up(data_end_, kTarHeaderBytes);
    if (!shard_.peek(from, 1).starts_with('\0')) return;
    const std::string_view next =
        shard_.peek(from, kEndMark + kRecord).substr(0, kEndMark + kRecord);
    const std::size_t zeros = std::min(next.find_first_not_of('\0'), next.size());
    const bool is_last = from + zeros == shard_.info().size;
    const bool ends_a_part =
        zeros == kEndMark || (zeros > kEndMark && (from + zeros - part_) % kRecord == 0);
    if (zeros == kEndMark + kRecord || !(is_last || ends_a_part)) {
      refuse("zeros follow, as in an unfinished download, or from `tar --blocking-factor`");
    }
    part_ = from + zeros;
  }

  /// A warning is about a name that the locale cannot spell, whose bytes are kept.
  void check(int status) const {
    if (error_) std::rethrow_exception(error_);
    if (status >= ARCHIVE_OK || status == ARCHIVE_WARN) return;
    const char* reason = archive_error_string(tar_.get());
    refuse(reason != nullptr ? reason : "it ends within a header");
  }
  [[noreturn]] void refuse(std::string_view reason) const {
    if (latest_.empty() && start_ > 0)
      fail("it is cut off, or its index is another's; leave the index out");
    if (latest_.empty()) fail("it is no tar file, or its start is damaged ({})", reason);
    fail("it is cut off or damaged after the header of {} ({}); copy it again", latest_, reason);
  }

  Shard& shard_;
  std::unique_ptr<archive, decltype(&archive_read_free)> tar_{archive_read_new(),
                                                              archive_read_free};
  std::uint64_t start_, position_, data_end_;
  /// Where the latest of the files that `cat` has joined starts.
  std::uint64_t part_ = 0;
  bool is_sparse_ = false;
  /// What libarchive is reading.
  std::string lent_;
  std::string latest_;
  std::exception_ptr error_;
};

}  // namespace

ShardIndex index_tar(Shard& shard, const TarSelection& selection) {
  TarSamples samples(selection);
  TarHeaders headers(shard, 0);
  std::unordered_map<std::string, TarMember> files;
  std::string sample;
  std::vector<TarMember> members;
  while (archive_entry* entry = headers.next()) {
    if (archive_entry_filetype(entry) == AE_IFDIR) continue;
    TarMember member;
    if (const char* target = archive_entry_hardlink(entry)) {
      member = files[target];
    } else if (archive_entry_filetype(entry) == AE_IFREG &&
               archive_entry_sparse_count(entry) == 0) {
      member = {{}, headers.offset(), static_cast<std::uint64_t>(archive_entry_size(entry))};
      files[headers.name()] = member;
    }
    const auto [name, extension] = split_member_name(headers.name());
    if (name.empty()) continue;
    if (name != sample) samples.add(std::exchange(sample, name), std::exchange(members, {}));
    member.extension = extension;
    members.push_back(std::move(member));
  }
  samples.add(sample, members);
  return samples.finish();
}

ShardIndex parse_tar_index(IndexText text, Shard& shard, const TarSelection& selection) {
  if (!text.next_line() || (text.words()[0] != "v1.1" && text.words()[0] != "v1.2")) {
    text.refuse("it starts with neither v1.1 nor v1.2");
  }
  const bool has_names = text.words()[0] == "v1.2";
  const std::uint64_t count = text.number(1);
  TarSamples samples(selection);
  std::uint64_t listed = 0, end = 0;
  for (; text.next_line(); ++listed) {
    const auto& words = text.words();
    std::string name;
    std::vector<TarMember> members;
    for (std::size_t at = 0; at < words.size();) {
      const std::uint64_t offset = text.number(at + 1), size = text.number(at + 2);
      if (offset < kTarHeaderBytes || offset + size > shard.info().size) {
        text.refuse("it lies outside the shard, which is cut off or another");
      }
      const std::string extension(words[at]);
      members.push_back({extension, offset, size});
      end = std::max(end, offset + size);
      at += 3;
      // A name may hold spaces, so it runs to the word that ends in the extension.
      std::string file;
      while (has_names && at < words.size() && file != extension &&
             !file.ends_with("." + extension)) {
        file += fmt::format("{}{}", file.empty() ? "" : " ", words[at++]);
      }
      name = has_names ? split_member_name(file).first : std::to_string(listed);
    }
    if (!name.empty()) samples.add(name, members);
  }
  if (listed != count) text.refuse(fmt::format("it has {} of its {} samples", listed, count));
  TarHeaders rest(shard, round_up(end, kTarHeaderBytes));
  while (archive_entry* entry = rest.next()) {
    if (archive_entry_filetype(entry) == AE_IFDIR || split_member_name(rest.name()).first.empty())
      continue;
    text.refuse(fmt::format("it ends before the shard's member {}", rest.name()));
  }
  return samples.finish();
}

bool is_tar_member(std::string_view span) {
  constexpr std::size_t kSizeOffset = 124, kSizeBytes = 12, kSumOffset = 148, kSumBytes = 8;
  if (span.size() < kTarHeaderBytes) return false;
  const auto octal = [&](std::size_t offset, std::size_t bytes) {
    std::string_view field = span.substr(offset, bytes);
    field.remove_prefix(std::min(field.find_first_not_of(' '), bytes));
    std::uint64_t value = UINT64_MAX;
    std::from_chars(field.begin(), field.end(), value, 8);
    return value;
  };
  return octal(kSizeOffset, kSizeBytes) == span.size() - kTarHeaderBytes &&
         octal(kSumOffset, kSumBytes) != UINT64_MAX;
}

}  // namespace feedline
