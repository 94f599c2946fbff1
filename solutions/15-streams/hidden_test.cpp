#include <gtest/gtest.h>

#include "check_decimate.h"

using gpulab::suite::random_int;

TEST(Long, OtherRecords) {
  const int records = random_int(2, 4);
  check_decimate(1024 * random_int(4, 12) + 20, 24, records);
}

TEST(AnyLength, Random) {
  const int taps = random_int(5, 40);
  check_decimate(random_int(3000, 9000), taps, 2);
}
TEST(AnyLength, OneOutput) {
  const int taps = random_int(5, 1024);
  check_decimate(taps + random_int(0, 3), taps, 3);
}
