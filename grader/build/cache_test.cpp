#include "build/cache.h"

#include <gmock/gmock.h>

#include "support/files.h"
#include "support/hash.h"
#include "support/parallel.h"

namespace gpulab::build {
namespace {

class CacheTest : public testing::Test {
 protected:
  static constexpr std::uint64_t kCapacity = 1 << 20;

  static Inputs read_long_after(const std::filesystem::path& file) {
    return {{file}, std::chrono::system_clock::now() + std::chrono::hours(1)};
  }

  TempFolder folder_;
  Cache cache_{folder_ / "cache", kCapacity};
  std::string key_ = hash_hex("key");
};

TEST_F(CacheTest, ReturnsWhatWasStored) {
  cache_.store(key_, {std::string("1:\0x", 4), "log"});

  EXPECT_EQ(cache_.load(key_).value().bytes, std::string("1:\0x", 4));
  EXPECT_EQ(cache_.load(key_).value().log, "log");
  EXPECT_FALSE(cache_.load(hash_hex("another")));
}

TEST_F(CacheTest, MissesOnceAnAbsentInputAppears) {
  cache_.store(key_, {"object"}, read_long_after(folder_ / "new.h"));
  ASSERT_TRUE(cache_.load(key_));

  write_file(folder_ / "new.h", "");

  EXPECT_FALSE(cache_.load(key_));
}

TEST_F(CacheTest, KeepsNothingIfAnInputWasSavedDuringTheCompile) {
  const Inputs inputs{{folder_ / "a.h"}};
  write_file(folder_ / "a.h", "saved late");

  cache_.store(key_, {"object"}, inputs);

  EXPECT_FALSE(cache_.load(key_));
}

TEST_F(CacheTest, IgnoresAnEntryThatWasCutShort) {
  cache_.store(key_, {"object"});
  const std::filesystem::path entry = folder_ / "cache" / list_files(folder_ / "cache").at(0);

  for (std::size_t size = file_size(entry); size-- > 0;) {
    resize_file(entry, size);
    ASSERT_FALSE(cache_.load(key_));
  }
}

TEST_F(CacheTest, StaysWithinItsCapacity) {
  for (int i = 0; i < 400; ++i) cache_.store(hash_hex(std::to_string(i)), {std::string(9000, 'x')});

  std::uint64_t total = 0;
  for (const auto& file : list_files(folder_.path())) total += file_size(folder_ / file);
  EXPECT_LE(total, kCapacity);
  EXPECT_GT(total, kCapacity / 2);
}

TEST_F(CacheTest, ReadersNeverSeeHalfOfAWritersEntry) {
  const auto store_then_load = [&](std::size_t i) {
    cache_.store(key_, {std::string(20'000, static_cast<char>(i))});
    const std::string bytes = cache_.load(key_).value_or(Artifact{"x"}).bytes;
    EXPECT_EQ(bytes.find_first_not_of(bytes[0]), std::string::npos);
  };
  parallel_for(100, store_then_load, 4);
}

TEST_F(CacheTest, AFolderThatCannotBeWrittenIsNoError) {
  const Cache broken("/proc/no-such-folder", kCapacity);

  broken.store(key_, {"object"});

  EXPECT_FALSE(broken.load(key_));
}

TEST(Dependencies, UndoesTheEscapesOfMake) {
  EXPECT_THAT(parse_dependencies("unit : a.cu \\\n  /my\\ labs/b$$\\#.h\n"),
              testing::ElementsAre("a.cu", "/my labs/b$#.h"));
}

}  // namespace
}  // namespace gpulab::build
