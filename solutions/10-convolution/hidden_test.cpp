#include <gtest/gtest.h>

#include "check_convolve.h"

namespace gpulab::suite {

TEST(WholeTiles, RandomSizes) { check_convolve({128, 128 * random_int(1, 3)}); }

TEST(Edges, EveryTinyImage) {
  for (int height = 1; height <= 4; ++height) {
    for (int width = 1; width <= 4; ++width) {
      if (!check_convolve({height, width})) return;
    }
  }
}
TEST(Edges, HaloJustOverTheEdge) {
  check_convolves({{64 + random_int(1, kRadius), 128 - random_int(1, kRadius)},
                   {64 - random_int(1, kRadius), 128 + random_int(1, kRadius)}});
}
TEST(Edges, RandomSizesBothWays) {
  const int shorter = random_int(9, 60);
  const int longer = random_int(130, 300);
  check_convolves({{shorter, longer}, {longer, shorter}});
}
TEST(Edges, RandomTallAndWide) {
  check_convolves({{random_int(1100, 1500), 5}, {5, random_int(1100, 1500)}});
}

TEST(Repeats, RandomImage) { check_convolve({random_int(20, 50), random_int(20, 50), 4}); }

TEST(Large, Ragged) { check_convolve({random_int(3000, 4000), 2 * random_int(1500, 2000) + 1}); }

}  // namespace gpulab::suite
