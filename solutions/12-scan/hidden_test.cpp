#include <gtest/gtest.h>

#include "check_scan.h"

namespace gpulab::suite {

TEST(OneTile, RandomSizes) { check_scans({{.n = random_int(2, 31)}, {.n = random_int(33, 127)}}); }

TEST(AnySize, AroundTheEdgesOfTiles) {
  for (const int edge : {256, 512, 2048, 8192}) {
    if (!check_scan({.n = edge - 1}) || !check_scan({.n = edge + 1})) return;
  }
}
TEST(AnySize, EveryRemainder) {
  const int n = random_int(9000, 17000);
  check_scans({{.n = n + 3}, {.n = n + 2}, {.n = n + 1}, {.n = n}});
}
TEST(AnySize, Long) { check_scan({.n = random_int(60'000, 90'000), .highest = kAnyValue}); }

TEST(Compaction, FewAndMost) {
  check_compactions({{.n = random_int(20000, 40000), .percent_kept = 1, .keeps_last = true},
                     {.n = random_int(200, 2000), .percent_kept = 97, .keeps_last = false},
                     {.n = random_int(10000, 20000), .calls = 2}});
}

}  // namespace gpulab::suite
