#include "sim/device/footprint.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace gpulab::sim {
namespace {

struct BothSets {
  explicit BothSets(std::mt19937& random) {
    for (int range = 0; range < 3; ++range) {
      const Address first = kDeviceBegin + random() % 20'000;
      const std::size_t size = random() % (range == 0 ? 5'000 : 130);
      bytes.add(first, size);
      for (std::size_t i = 0; i < size; ++i) plain.insert(first + i);
    }
  }

  ByteSet bytes;
  std::set<Address> plain;
};

TEST(ByteSet, DigestTellsApartFillsOfWholePages) {
  constexpr std::size_t kSize = 2 << 20;
  Memory memory;
  Allocation& array = *memory.allocate(kSize, Residence::device, {});
  ByteSet bytes;
  bytes.add(array.address, kSize);
  std::set<std::uint64_t> digests;
  for (const std::size_t ones : {std::size_t{0}, kSize / 2, kSize}) {
    for (const std::size_t start : {std::size_t{0}, kSize - ones}) {
      memory.fill(array, 0, kSize, std::byte{0});
      memory.fill(array, start, ones, std::byte{1});
      digests.insert(bytes.digest(memory));
    }
  }

  EXPECT_EQ(digests.size(), 4);  // none, either half, all
}

TEST(ByteSet, FindsTheSameFirstByteInARangeAsAPlainSet) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    const BothSets set(random);
    const Address first = kDeviceBegin + random() % 20'000;
    const std::size_t size = random() % 6'000;

    const auto found = set.plain.lower_bound(first);
    const bool is_inside = found != set.plain.end() && *found < first + size;
    ASSERT_EQ(set.bytes.first_in(first, size), is_inside ? std::optional(*found) : std::nullopt);
  }
}

TEST(ByteSet, FindsTheSameFirstCommonByteAsPlainSets) {
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    const BothSets one(random);
    const BothSets other(random);

    std::optional<Address> common;
    for (const Address address : one.plain) {
      if (!common && other.plain.contains(address)) common = address;
    }
    ASSERT_EQ(one.bytes.first_in(other.bytes), common);
  }
}

}  // namespace
}  // namespace gpulab::sim
