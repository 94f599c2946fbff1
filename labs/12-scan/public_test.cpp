#include <gtest/gtest.h>

#include "check_scan.h"

namespace gpulab::suite {

TEST(OneTile, AWarpOrLess) { check_scans({{.n = 8}, {.n = 32}, {.n = 1}}); }
TEST(OneTile, SeveralWarps) { check_scans({{.n = 128}, {.n = 99}}); }

TEST(AnySize, SeveralTiles) { check_scans({{.n = 4096}, {.n = 1025}, {.n = 30002}}); }
TEST(AnySize, NoValues) { check_scan({.n = 0}); }
TEST(AnySize, SumsWrapAround) { check_scan({.n = 30003, .highest = kAnyValue}); }
TEST(AnySize, AllZeros) { check_scan({.n = 20001, .lowest = 0, .highest = 0}); }
TEST(AnySize, CalledAgain) { check_scans({{.n = 20011, .calls = 2}, {.n = 25000}}); }
// A look-back has to go past more tiles than a warp has lanes.
TEST(AnySize, ManyTiles) { check_scan({.n = 300'001}); }

TEST(Compaction, Short) {
  check_compactions({{.n = 12, .keeps_last = true}, {.n = 12, .keeps_last = false}});
}
TEST(Compaction, SeveralTiles) { check_compactions({{.n = 3001}, {.n = 20002, .calls = 2}}); }
TEST(Compaction, AllOrNone) {
  check_compactions({{.n = 9003, .percent_kept = 100}, {.n = 9003, .percent_kept = 0}});
}
TEST(Compaction, OneValueOrNone) {
  check_compactions({{.n = 1, .keeps_last = true}, {.n = 1, .keeps_last = false}, {.n = 0}});
}
TEST(Compaction, Longest) { check_compaction({.n = 1 << 19}); }

// More tiles than one tile can hold the sums of, even with 2048 values in each.
TEST(Speed, Scan) { check_scan({.n = on_gpu() ? 1 << 24 : 4'300'001, .highest = kAnyValue}); }

// For `gpulab check --size`.
TEST(Own, Sizes) {
  const int n = own_size("n", 10, 0, 1 << 20);
  if (own_size("compact", 0, 0, 1) == 1) {
    check_compaction({.n = n});
  } else {
    check_scan({.n = n});
  }
}

}  // namespace gpulab::suite
