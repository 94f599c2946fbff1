#include <gtest/gtest.h>

#include "check_scale.h"

using gpulab::suite::random_int;

TEST(WholeBlocks, RandomCount) { check_scale(1024 * random_int(5, 20)); }

TEST(Edges, RandomSize) { check_scale(2 * random_int(1000, 9000) + 1); }
