#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>
#include <thread>

#include "base/random.h"
#include "feedline/error.h"
#include "image/jpeg/index_store.h"

namespace feedline::test::jpeg_index_store {
namespace {

using image::jpeg::ContentHash;
using image::jpeg::IndexStore;
using Rows = std::vector<std::uint64_t>;

constexpr std::size_t kCap = std::size_t{16} << 20;

ContentHash hash_for(std::uint64_t image) { return {hash_of({image, 0}), hash_of({image, 1})}; }

Rows rows_for(std::uint64_t image) {
  Rows rows(1 + image % 60);
  std::iota(rows.begin(), rows.end(), hash_of({image}));
  return rows;
}

void add(IndexStore& store, std::uint64_t first, std::uint64_t end) {
  for (std::uint64_t image = first; image < end; ++image) {
    store.insert(hash_for(image), rows_for(image));
  }
}

/// How many of the images are found, or -1 if one has the wrong rows.
int count(const IndexStore& store, std::uint64_t first, std::uint64_t end) {
  int found = 0;
  for (std::uint64_t image = first; image < end; ++image) {
    Rows rows(rows_for(image).size());
    if (!store.find(hash_for(image), rows)) continue;
    if (rows != rows_for(image)) return -1;
    ++found;
  }
  return found;
}

std::string fresh_group() { return fmt::format("test {} {}", getpid(), std::random_device()()); }

/// The memory behind this process's store of that cap.
std::filesystem::path memory_of(std::size_t cap) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code gone;
    const std::string name = read_symlink(entry, gone);
    if (name.starts_with("/memfd:feedline-index") && entry.file_size(gone) == cap) return entry;
  }
  return {};
}

/// A process that runs `work`, which pauses by stopping itself, and then exits by what it returned.
class Rank {
 public:
  explicit Rank(const std::function<bool()>& work) : pid_(fork()) {
    if (pid_ == 0) _exit(work() ? 0 : 1);
  }
  Rank(Rank&& other) noexcept : pid_(std::exchange(other.pid_, 0)) {}
  ~Rank() { kill_now(); }

  static void pause() { raise(SIGSTOP); }
  bool has_paused() { return WIFSTOPPED(wait()); }
  void resume() const { kill(pid_, SIGCONT); }
  bool succeeds() { return wait() == 0; }
  void kill_now() {
    if (pid_ <= 0) return;
    kill(pid_, SIGKILL);
    waitpid(std::exchange(pid_, 0), nullptr, 0);
  }

 private:
  int wait() {
    int status = -1;
    if (pid_ > 0) waitpid(pid_, &status, WUNTRACED);
    if (!WIFSTOPPED(status)) pid_ = 0;
    return status;
  }

  pid_t pid_;
};

/// Adds some images and then stays, stopped.
Rank holder_of(const std::string& group, std::uint64_t first, std::uint64_t end) {
  Rank rank([&] {
    IndexStore store(kCap, group);
    add(store, first, end);
    Rank::pause();
    return true;
  });
  EXPECT_TRUE(rank.has_paused());
  return rank;
}

TEST(IndexStore, HashesContentWithXxh3) {
  const ContentHash empty = image::jpeg::hash_content({});
  EXPECT_EQ(empty.high, 0x99aa06d3014798d8);
  EXPECT_EQ(empty.low, 0x6001c324468d497f);
  std::vector<std::uint8_t> file(110'000);
  const ContentHash before = image::jpeg::hash_content(file);
  file[55'555] = 1;
  EXPECT_NE(image::jpeg::hash_content(file).low, before.low);
}

TEST(IndexStore, FindsOnlyTheSameHashAndCount) {
  IndexStore store(kCap);
  add(store, 0, 5000);
  const std::size_t used = store.bytes_used();
  add(store, 0, 5000);
  EXPECT_EQ(store.bytes_used(), used);
  EXPECT_EQ(count(store, 0, 6000), 5000);
  EXPECT_EQ(store.hits(), 5000);
  EXPECT_EQ(store.misses(), 1000);

  Rows rows = rows_for(7);
  EXPECT_FALSE(store.find({hash_for(7).low ^ 1ULL << 63, hash_for(7).high}, rows));
  EXPECT_FALSE(store.find(hash_for(7), std::span(rows).first(3)));
  rows.resize(8192);
  EXPECT_FALSE(store.find(hash_for(7), rows));
}

TEST(IndexStore, KeepsWhatCameFirstWhenFull) {
  constexpr std::size_t kSmallCap = 64 << 10;
  IndexStore store(kSmallCap, fresh_group());
  add(store, 0, 1000);
  EXPECT_LE(store.bytes_used(), kSmallCap);
  EXPECT_GT(store.bytes_used(), kSmallCap - 100);
  EXPECT_EQ(count(store, 0, 180), 180);
  EXPECT_LT(count(store, 0, 1000), 250);

  IndexStore none(100);
  add(none, 0, 10);
  EXPECT_EQ(count(none, 0, 10), 0);
}

TEST(IndexStore, TakesMemoryOnlyForWhatItHolds) {
  constexpr std::size_t kLargeCap = 999'999'999;
  IndexStore store(kLargeCap, fresh_group());
  const auto resident = [] {
    struct stat status {};
    EXPECT_EQ(stat(memory_of(kLargeCap).c_str(), &status), 0);
    return status.st_blocks * 512;
  };
  add(store, 0, 200);
  EXPECT_EQ(count(store, 0, 10'000), 200);
  EXPECT_LE(resident(), store.bytes_used() + getpagesize());
  EXPECT_LT(store.bytes_used(), 100'000);
  store.clear();
  EXPECT_EQ(resident(), 0);
  EXPECT_EQ(count(store, 0, 200), 0);
}

TEST(IndexStore, IsSharedWithinAGroupAndCap) {
  const std::string group = fresh_group();
  const Rank first = holder_of(group, 0, 100);
  EXPECT_EQ(count(IndexStore(kCap, group), 0, 100), 100);
  EXPECT_EQ(count(IndexStore(kCap, group + "!"), 0, 100), 0);
  EXPECT_EQ(count(IndexStore(2 * kCap, group), 0, 100), 0);
  EXPECT_EQ(count(IndexStore(kCap), 0, 100), 0);
}

TEST(IndexStore, OutlivesItsMakerButNotItsLastHolder) {
  const std::string group = fresh_group();
  Rank first = holder_of(group, 0, 100);
  Rank second = holder_of(group, 100, 200);
  first.kill_now();
  Rank third = holder_of(group, 200, 300);
  second.kill_now();
  std::string label;
  {
    const IndexStore store(kCap, group);
    EXPECT_EQ(count(store, 0, 300), 300);
    label = read_symlink(memory_of(kCap)).string().substr(std::strlen("/memfd:"));
    label.erase(label.find(' '));
  }
  const auto has_sockets = [&] {
    std::string sockets;
    std::getline(std::ifstream("/proc/net/unix"), sockets, '\0');
    return sockets.find(label) != std::string::npos;
  };
  EXPECT_TRUE(has_sockets());
  third.kill_now();
  EXPECT_FALSE(has_sockets());
  EXPECT_EQ(count(IndexStore(kCap, group), 0, 300), 0);
}

TEST(IndexStore, IsNotSharedBetweenUsers) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can become another user";
  const std::string group = fresh_group();
  const Rank root = holder_of(group, 0, 100);
  EXPECT_TRUE(Rank([&] {
                return setuid(65534) == 0 && count(IndexStore(kCap, group), 0, 100) == 0;
              }).succeeds());
}

TEST(IndexStore, RanksThatStartTogetherShareAndLoseNothing) {
  constexpr int kRanks = 8;
  for (int trial = 0; trial < 5; ++trial) {
    const std::string group = fresh_group();
    std::vector<Rank> ranks;
    ranks.reserve(kRanks);
    for (int rank = 0; rank < kRanks; ++rank) {
      ranks.emplace_back([&] {
        Rank::pause();
        IndexStore store(kCap, group);
        add(store, rank * 500, rank * 500 + 1000);
        Rank::pause();
        return count(store, 0, 10'000) == kRanks * 500 + 500;
      });
    }
    for (int pause = 0; pause < 2; ++pause) {
      for (Rank& rank : ranks) ASSERT_TRUE(rank.has_paused());
      for (const Rank& rank : ranks) rank.resume();
    }
    for (Rank& rank : ranks) EXPECT_TRUE(rank.succeeds());
  }
}

TEST(IndexStore, ThreadsFindWholeRowsWhileOthersInsert) {
  IndexStore store(kCap);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int first = 0; first < 10'000; first += 10) {
        EXPECT_NE(count(store, first, first + 20), -1);
        add(store, first, first + 10);
        EXPECT_EQ(count(store, first, first + 10), 10);
      }
    });
  }
}

TEST(IndexStore, AWriterThatIsKilledHarmsNobody) {
  IndexStore store(kCap, fresh_group());
  for (std::uint64_t writer = 1; writer <= 20; ++writer) {
    const std::size_t before = store.bytes_used();
    Rank rank([&] {
      add(store, writer << 32, (writer << 32) + 2000);
      return true;
    });
    while (store.bytes_used() == before) std::this_thread::yield();
    rank.kill_now();
    add(store, writer << 32, (writer << 32) + 2000);
    EXPECT_EQ(count(store, writer << 32, (writer << 32) + 2000), 2000);
  }
}

TEST(IndexStore, GivesNoWrongRowsWhateverItsMemoryHolds) {
  constexpr std::size_t kWords = 1 << 15;
  IndexStore store(kWords * 8, fresh_group());
  std::fstream memory(memory_of(kWords * 8));
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    store.clear();
    add(store, 0, 500);
    for (int damage = 0; damage < 200 * (trial + 1); ++damage) {
      const std::uint64_t choices[] = {random(), random() % (kWords + 9), -(random() % 2000)};
      memory.seekp(static_cast<std::streamoff>(damage == 99 ? 0 : random() % kWords * 8));
      memory.write(reinterpret_cast<const char*>(&choices[random() % 3]), 8).flush();
    }
    add(store, 0, 1000);
    EXPECT_THAT(count(store, 0, 500), testing::AllOf(testing::Ge(0), testing::Lt(500)));
    EXPECT_NE(count(store, 500, 1000), -1);
  }
}

bool works_when_made_with_none_of(decltype(RLIMIT_FSIZE) limit) {
  rlimit usual{};
  getrlimit(limit, &usual);
  const rlimit none{0, usual.rlim_max};
  setrlimit(limit, &none);
  IndexStore store(kCap, fresh_group());
  setrlimit(limit, &usual);
  add(store, 0, 100);
  return count(store, 0, 100) == 100;
}

TEST(IndexStore, IsPrivateWhereFilesMayNotGrow) {
  EXPECT_TRUE(Rank([] { return works_when_made_with_none_of(RLIMIT_FSIZE); }).succeeds());
}

TEST(IndexStore, IsPrivateWithNoDescriptorLeft) {
  EXPECT_TRUE(Rank([] { return works_when_made_with_none_of(RLIMIT_NOFILE); }).succeeds());
}

TEST(IndexStore, FollowsTheEnvironment) {
  // Each statement then runs in a new program, which has made no store yet.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto report = [](const char* megabytes) {
    setenv("FEEDLINE_JPEG_INDEX_MB", megabytes, 1);
    const std::string group = fresh_group();
    setenv("FEEDLINE_JPEG_INDEX_GROUP", group.c_str(), 1);
    try {
      IndexStore* store = IndexStore::shared();
      if (store != nullptr) add(*store, 0, 10);
      fmt::print(stderr, "{}, {} in the group", store != nullptr ? "on" : "off",
                 count(IndexStore(kCap, group), 0, 10));
    } catch (const Error& error) {
      fmt::print(stderr, "{}", error.what());
    }
    _exit(0);
  };
  const testing::ExitedWithCode cleanly(0);
  EXPECT_EXIT(report("16"), cleanly, "on, 10 in the group");
  EXPECT_EXIT(report(""), cleanly, "on, 0 in the group");
  EXPECT_EXIT(report("0"), cleanly, "off");
  EXPECT_EXIT(report("1GB"), cleanly, "FEEDLINE_JPEG_INDEX_MB must be a whole number.*\"1GB\"");
  EXPECT_EXIT(report("-1"), cleanly, "must be a whole number");
  EXPECT_EXIT(report("99999999999"), cleanly, "must be a whole number");
}

}  // namespace
}  // namespace feedline::test::jpeg_index_store
