#include <gtest/gtest.h>

#include "check_sgemm.h"

namespace gpulab::suite {
namespace {

// Of either sign, neither 0 nor 1, and short enough to read in a message.
float random_factor() { return static_cast<float>(2 * random_int(-16, 15) + 1) / 8; }

void check_everything(const std::vector<Shape>& shapes, char transa, char transb) {
  check_sgemms(shapes, {transa, transb, random_factor(), random_factor(), /*padded=*/true});
}

}  // namespace

TEST(Rectangular, EveryTinyShape) { check_sgemms(tiny_shapes()); }
TEST(Rectangular, RandomSizesInEveryOrder) { check_sgemms(every_order(ragged_shape())); }
TEST(Rectangular, RandomTallWideAndDeep) { check_sgemms(skinny_shapes()); }
TEST(Rectangular, NewValuesInTheSameArrays) { check_sgemm(ragged_shape(), {.calls = 3}); }

TEST(Scaled, RandomFactors) { check_everything(every_order(ragged_shape()), 'N', 'N'); }
TEST(Scaled, AlphaOfZero) {
  const float factor = random_factor();
  check_sgemm(ragged_shape(), {.alpha = 0, .beta = factor});
}
TEST(Scaled, BetaOfZero) {
  const float factor = random_factor();
  check_sgemm(ragged_shape(), {.alpha = factor, .padded = true});
}

TEST(Transposed, RandomA) { check_everything(every_order(ragged_shape()), 't', 'n'); }
TEST(Transposed, RandomB) { check_everything(every_order(ragged_shape()), 'n', 't'); }
TEST(Transposed, BothTiny) { check_everything(tiny_shapes(), 'T', 'T'); }
TEST(Transposed, BothSkinny) { check_everything(skinny_shapes(), 'T', 'T'); }
TEST(Transposed, Largest) { check_sgemms(largest_shapes(5 << 20), {'T', 'T'}); }

TEST(Rectangular, Large) { check_sgemm(large_ragged_shape()); }
TEST(Transposed, Large) { check_everything({large_ragged_shape()}, 'T', 'T'); }

}  // namespace gpulab::suite
