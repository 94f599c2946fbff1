#include <gtest/gtest.h>

#include "check_sgemm.h"

namespace gpulab::suite {

constexpr Shape kRagged{.m = 19, .n = 40, .k = 53};

TEST(Rectangular, ThreeDifferentSizes) { check_sgemms(every_order(kRagged)); }
TEST(Rectangular, TinyAndSkinny) {
  check_sgemms(
      {{1, 1, 1}, {1, 2, 3}, {3, 1, 2}, {2, 3, 1}, {1100, 3, 5}, {3, 1100, 5}, {9, 8, 1100}});
}

TEST(Scaled, LeadingDimensions) { check_sgemm(kRagged, {.padded = true}); }
TEST(Scaled, AlphaAndBeta) {
  check_each<SgemmOptions>(
      {{.alpha = -1.5}, {.beta = 1, .calls = 2}, {.alpha = 0.25, .beta = -2, .padded = true}},
      [](const SgemmOptions& options) { return check_sgemm(kRagged, options); });
}

TEST(Transposed, OnlyA) { check_sgemms(every_order(kRagged), {.transa = 'T'}); }
TEST(Transposed, OnlyB) { check_sgemms(every_order(kRagged), {.transb = 'T'}); }
TEST(Transposed, BothInLowerCase) {
  check_sgemm(kRagged, {.transa = 't', .transb = 't', .padded = true});
}

TEST(Speed, Product) { check_sgemm(on_gpu() ? Shape{2048, 2048, 1024} : Shape{512, 512, 128}); }

}  // namespace gpulab::suite
