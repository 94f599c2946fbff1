#include <gtest/gtest.h>

#include "check_sgemm.h"

namespace gpulab::suite {

namespace {

constexpr Shape kRagged{.m = 19, .n = 40, .k = 53};
constexpr Shape kWholeSquare{.m = 64, .n = 64, .k = 64};

std::vector<Shape> tiny_and_skinny() {
  return {{1, 1, 1}, {1, 2, 3}, {3, 1, 2}, {2, 3, 1}, {1100, 3, 5}, {3, 1100, 5}, {9, 8, 1100}};
}

// Answers take short cuts where alpha or beta is 0 or 1, and some take a small one for 0.
void check_factors(SgemmOptions options, Shape shape = kRagged) {
  for (const float alpha : {1.0F, -1.5F, 0.0F, 1e-8F}) {
    for (const float beta : {0.0F, 1.0F, -2.0F, 1e-8F}) {
      options.alpha = alpha;
      options.beta = beta;
      if (!check_sgemm(shape, options)) return;
    }
  }
}

// They also take short cuts where one matrix has no gaps, though another has.
void check_gaps(SgemmOptions options) {
  for (const std::array<int, 3> strides : {std::array{60, 0, 0}, {0, 61, 0}, {0, 0, 8192}}) {
    options.strides = strides;
    if (!check_sgemm(kRagged, options)) return;
  }
  options.strides = {};
  options.padded = true;
  check_sgemms(every_order(kRagged), options);
  check_sgemms(tiny_and_skinny(), options);
}

// Everything that stages 1 and 2 ask for, with one choice of transposes.
void check_transposed(char transa, char transb) {
  check_sgemms(every_order(kRagged), {transa, transb});
  check_gaps({transa, transb, /*alpha=*/0.75, /*beta=*/-1.5});
  check_factors({.transa = transa, .transb = transb, .padded = true});
}

}  // namespace

TEST(Rectangular, ThreeDifferentSizes) { check_sgemms(every_order(kRagged)); }
TEST(Rectangular, TinyAndSkinny) { check_sgemms(tiny_and_skinny()); }
TEST(Rectangular, CalledTwice) { check_sgemm({131, 67, 21}, {.calls = 2}); }
TEST(Rectangular, TinyAndHugeValues) {
  check_sgemm(kRagged, {.scale = 1e-12});
  check_sgemm(kRagged, {.scale = 1e12});
}
TEST(Rectangular, LongAndRagged) { check_sgemms(longest_shapes()); }
TEST(Rectangular, WideAndRagged) { check_sgemm({1031, 1021, 3}); }
TEST(Rectangular, Largest) { check_sgemms(largest_shapes(5 << 20)); }

TEST(Scaled, LeadingDimensions) {
  check_gaps({});
  check_sgemm({67, 64, 40}, {.strides = {8192, 8192, 8192}});
}
TEST(Scaled, AlphaAndBeta) {
  check_factors({});
  check_factors({.padded = true});
}
TEST(Scaled, MinusOne) { check_sgemm(kRagged, {.alpha = -1, .beta = -1}); }
TEST(Scaled, WholeSquare) { check_factors({}, kWholeSquare); }
TEST(Scaled, AddedToTwice) { check_sgemm(kRagged, {.beta = 1, .calls = 2}); }

TEST(Transposed, OnlyA) { check_transposed('T', 'N'); }
TEST(Transposed, OnlyB) { check_transposed('N', 'T'); }
TEST(Transposed, Both) { check_transposed('T', 'T'); }
TEST(Transposed, InLowerCase) {
  check_each<SgemmOptions>(
      {{'t', 'n'}, {'n', 't'}, {'t', 't'}, {'n', 'n'}, {'T', 't'}},
      [](const SgemmOptions& options) { return check_sgemm(kRagged, options); });
}
TEST(Transposed, InMixedCase) {
  check_each<SgemmOptions>(
      {{'N', 't'}, {'t', 'N'}, {'n', 'T'}, {'T', 'n'}, {'t', 'T'}},
      [](const SgemmOptions& options) { return check_sgemm(kRagged, options); });
}
TEST(Transposed, WholeSquare) {
  check_each<SgemmOptions>({{'T', 'N'}, {'N', 'T'}, {'T', 'T'}}, [](const SgemmOptions& options) {
    return check_sgemm(kWholeSquare, options);
  });
}
TEST(Transposed, LongAndRagged) {
  check_sgemms(longest_shapes(), {'T', 'N'});
  check_sgemms(longest_shapes(), {'N', 'T'});
}

TEST(Speed, Product) { check_sgemm(on_gpu() ? Shape{2048, 2048, 1024} : Shape{512, 512, 128}); }

// For `gpulab check --size`.
TEST(Own, Sizes) {
  const auto trans = [](const char* name) { return own_size(name, 0, 0, 1) == 1 ? 'T' : 'N'; };
  check_sgemm(own_shape(), {.transa = trans("transa"),
                            .transb = trans("transb"),
                            .alpha = static_cast<float>(own_size("alpha", 1, -9, 9)),
                            .beta = static_cast<float>(own_size("beta", 0, -9, 9)),
                            .padded = own_size("gaps", 0, 0, 1) == 1});
}

}  // namespace gpulab::suite
