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
