#include "sim/device/snapshots.h"

#include <gtest/gtest.h>

namespace gpulab::sim {
namespace {

struct SnapshotsTest : testing::Test {
  static constexpr std::size_t kSize = 1000;

  SnapshotsTest() { snapshots.allow(kSize * 5 / 2); }

  ContentsId take_with(int value) {
    memory.fill(array, 0, kSize, static_cast<std::byte>(value));
    snapshots.take(array);
    return array.contents;
  }

  Memory memory;
  Allocation& array = *memory.allocate(kSize, Residence::device, {});
  Snapshots snapshots{memory};
};

TEST_F(SnapshotsTest, TheSameBytesGetTheirIdBackAndOneOtherByteDoesNot) {
  const ContentsId ones = take_with(1);

  memory.fill(array, kSize - 1, 1, std::byte{2});
  EXPECT_FALSE(snapshots.recognise(array, ones));
  EXPECT_NE(array.contents, ones);

  memory.fill(array, kSize - 1, 1, std::byte{1});
  EXPECT_TRUE(snapshots.recognise(array, ones));
  EXPECT_EQ(array.contents, ones);
}

TEST_F(SnapshotsTest, UnsetBytesDifferFromSetOnesAndAreRestoredUnset) {
  memory.fill(array, 0, kSize - 10, std::byte{0});
  snapshots.take(array);
  const ContentsId partly_set = array.contents;
  std::vector<std::byte> bytes(array.data, array.data + kSize);

  memory.write(array, 0, bytes);
  EXPECT_FALSE(snapshots.recognise(array, partly_set));

  snapshots.restore(array, partly_set);
  EXPECT_EQ(memory.read(array, 0, bytes).count, 10U);
}

TEST_F(SnapshotsTest, TheSameBytesAreKeptOnce) {
  EXPECT_EQ(take_with(1), take_with(1));
  EXPECT_EQ(snapshots.memory_use(), kSize);
}

TEST_F(SnapshotsTest, TheLongestUnusedMakesRoom) {
  const ContentsId first = take_with(1);
  const ContentsId second = take_with(2);
  snapshots.restore(array, first);

  take_with(3);

  EXPECT_TRUE(snapshots.has(first));
  EXPECT_FALSE(snapshots.has(second));
}

TEST_F(SnapshotsTest, ManyGapsCountAgainstTheLimit) {
  for (std::size_t offset = 0; offset < kSize; offset += 2) {
    memory.fill(array, offset, 1, std::byte{0});
  }

  snapshots.take(array);

  EXPECT_FALSE(snapshots.has(array.contents));
}

}  // namespace
}  // namespace gpulab::sim
