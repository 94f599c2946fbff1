#include "support/files.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "support/errors.h"
#include "support/hash.h"

namespace gpulab {
namespace {

namespace fs = std::filesystem;

TEST(Files, AWriteThatFailsLeavesTheOldFileAndNothingElse) {
  const TempFolder folder;
  write_file(folder / "grades.csv", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{4, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);

  setrlimit(RLIMIT_FSIZE, &small);
  const auto write_too_much = [&] { write_file(folder / "grades.csv", "new and longer"); };
  EXPECT_THROW(write_too_much(), Failure);
  setrlimit(RLIMIT_FSIZE, &before);

  EXPECT_EQ(read_file(folder / "grades.csv"), "old");
  EXPECT_THAT(list_files(folder.path()), testing::ElementsAre("grades.csv"));
}

TEST(Files, RewritingKeepsPermissionsAndLinks) {
  const TempFolder folder;
  write_file(folder / "seed", "1", fs::perms::owner_read | fs::perms::owner_write);
  create_symlink(folder / "seed", folder / "link");

  write_file(folder / "link", "2");

  EXPECT_EQ(read_file(folder / "seed"), "2");
  EXPECT_EQ(status(folder / "seed").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(Files, ADeviceIsWrittenInPlace) {
  EXPECT_THAT([] { write_file("/dev/full", "x"); },
              testing::ThrowsMessage<Failure>(testing::HasSubstr("No space left")));
}

TEST(Files, ATempFolderGoesEvenIfItsContentsWereLocked) {
  fs::path path;
  {
    const TempFolder folder;
    path = folder.path();
    write_file(folder / "locked/file", "");
    permissions(folder / "locked", fs::perms::none);
  }
  EXPECT_FALSE(exists(path));
}

TEST(Files, ALockHasOneHolder) {
  const TempFolder folder;
  Descriptor first = lock_file(folder / "lock");

  EXPECT_FALSE(try_lock_file(folder / "lock"));
  first.close();
  EXPECT_TRUE(try_lock_file(folder / "lock"));
}

TEST(Files, WithinGoesByWholeNames) {
  EXPECT_TRUE(is_within("/a/b/c", "/a/b/"));
  EXPECT_TRUE(is_within("/a/b", "/a/b"));
  EXPECT_FALSE(is_within("/a/bc", "/a/b"));
  EXPECT_FALSE(is_within("/a/b/../c", "/a/b"));
}

TEST(Hash, TellsWherePartsEnd) {
  EXPECT_NE(Hasher().add("ab").add("c").hex(), Hasher().add("a").add("bc").hex());
}

// Courses keep their secrets across versions. `printf 3:abc | b2sum -l 128` gives the value.
TEST(Hash, IsStable) { EXPECT_EQ(hash_hex("abc"), "e7d38c603f0a960f1469e3061736c222"); }

}  // namespace
}  // namespace gpulab
