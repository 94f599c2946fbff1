#include <gtest/gtest.h>

#include "check_decimate.h"

// The sizes are a record's length, the filter's taps, and the number of records.
TEST(Long, OneRecord) { check_decimate(16 * 1024 + 12, 16, 1); }
TEST(Long, SeveralRecords) { check_decimate(8 * 1024 + 4, 8, 3); }

TEST(AnyLength, UnevenChunks) { check_decimate(70'003, 7, 2); }
TEST(AnyLength, FewerOutputsThanChunks) { check_decimate(45, 33, 2); }
TEST(AnyLength, MostTaps) { check_decimate(1100, 1024, 1); }
TEST(AnyLength, FewerTapsThanTheStride) { check_decimate(1001, 2, 2); }
TEST(AnyLength, NoRecords) { check_decimate(1000, 8, 0); }

TEST(Pipeline, FourRecords) { check_decimate(1 << 18, 8, 4); }

TEST(Large, TwoRecords) { check_decimate((1 << 24) + 5, 64, 2); }
