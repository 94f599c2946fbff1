#include <gtest/gtest.h>

#include "check_sgemm.h"

namespace gpulab::suite {
namespace {

// Of either sign, neither 0 nor 1, and short enough to read in a message.
float random_factor() { return static_cast<float>(2 * random_int(-16, 15) + 1) / 8; }

SgemmOptions with_everything(char transa, char transb) {
  return {transa, transb, random_factor(), random_factor(), /*padded=*/true};
}

}  // namespace

TEST(Rectangular, EveryTinyShape) { check_sgemms(tiny_shapes()); }
TEST(Rectangular, RandomSizesInEveryOrder) { check_sgemms(every_order(ragged_shape())); }
TEST(Rectangular, RandomTallWideAndDeep) { check_sgemms(skinny_shapes()); }
TEST(Rectangular, NewValuesInTheSameArrays) { check_sgemm(ragged_shape(), {.calls = 3}); }

TEST(Scaled, RandomFactors) {
  check_sgemms(every_order(ragged_shape()), with_everything('N', 'N'));
}
TEST(Scaled, AlphaOfZero) { check_sgemm(ragged_shape(), {.alpha = 0, .beta = random_factor()}); }
TEST(Scaled, BetaOfZero) {
  check_sgemm(ragged_shape(), {.alpha = random_factor(), .padded = true});
}

TEST(Transposed, RandomA) { check_sgemms(every_order(ragged_shape()), with_everything('t', 'n')); }
TEST(Transposed, RandomB) { check_sgemms(every_order(ragged_shape()), with_everything('n', 't')); }
TEST(Transposed, BothTiny) { check_sgemms(tiny_shapes(), with_everything('T', 'T')); }
TEST(Transposed, BothSkinny) { check_sgemms(skinny_shapes(), with_everything('T', 'T')); }

TEST(Rectangular, Large) { check_sgemm(large_ragged_shape()); }
TEST(Transposed, Large) { check_sgemm(large_ragged_shape(), with_everything('T', 'T')); }

}  // namespace gpulab::suite
