#include "common/testing/compare.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "common/testing/oracle.h"
#include "common/testing/suite.h"

namespace gpulab::suite {
namespace {

using testing::HasSubstr;
using Floats = std::vector<float>;

// Operands, and a result that tests compute in right and wrong ways.
struct Example {
  Example(int m, int n, int k, unsigned seed = 1, float low = -1)
      : m(m), n(n), k(k), a(1UL * m * k), b(1UL * k * n), c(1UL * m * n) {
    std::mt19937 random(seed);
    for (Floats* values : {&a, &b}) {
      for (float& value : *values) value = std::uniform_real_distribution<float>(low, 1)(random);
    }
  }

  Product<float> product() const { return {.a = {a.data(), m, k}, .b = {b.data(), k, n}}; }

  // `add_up` gets each cell's terms.
  void compute(const std::function<float(Floats)>& add_up, float (*round)(float) = nullptr) {
    for (int cell = 0; cell < m * n; ++cell) {
      Floats terms(k);
      for (int i = 0; i < k; ++i) {
        const float left = a[cell / n * k + i];
        terms[i] = (round != nullptr ? round(left) : left) * b[i * n + cell % n];
      }
      c[cell] = add_up(std::move(terms));
    }
  }

  void compute_with_the_oracle() {
    for (int row = 0; row < m; ++row) {
      const ExactRow exact = exact_row(product(), row);
      std::copy(exact.values.begin(), exact.values.end(), &c[1UL * row * n]);
    }
  }

  std::string complaint() const {
    return compare_product<float>(product(), {c.data(), m, n}).value_or(Mismatch{}).message;
  }

  int m, n, k;
  Floats a, b, c;
};

float in_order(const Floats& terms) { return std::accumulate(terms.begin(), terms.end(), 0.0F); }

// All terms of one sign come first, so the partial sums are as large as they can be.
float in_the_worst_order(Floats terms) {
  std::sort(terms.begin(), terms.end());
  return in_order(terms);
}

float to_tf32(float value) {
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1fffU);
}

TEST(CompareProduct, PassesAnyOrderOfSummationAtAnySizeAndSeed) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const auto size = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
    Example example(size(12), size(12), size(1 << size(11)), seed, seed % 3 == 0 ? 0.0F : -1.0F);
    example.compute(in_order);
    EXPECT_EQ(example.complaint(), "") << "seed " << seed;
    example.compute(in_the_worst_order);
    EXPECT_EQ(example.complaint(), "") << "seed " << seed;
  }
}

TEST(CompareProduct, FailsOneOperandInTf32AtAnyDepth) {
  for (const int k : {1, 7, 128, 1024, 8192}) {
    Example example(8, 8, k);
    example.compute(in_order, to_tf32);
    EXPECT_THAT(example.complaint(), HasSubstr("rounded to a shorter type")) << "k " << k;
  }
}

TEST(CompareProduct, FailsFloatArithmeticOnDoubles) {
  const std::vector<double> a = {0.1, 0.7};
  const std::vector<double> b = {0.3, 0.9};
  const Product<double> product{.a = {a.data(), 1, 2}, .b = {b.data(), 2, 1}};
  const double exact = 0.1 * 0.3 + 0.7 * 0.9;
  const double rounded = static_cast<float>(exact);
  EXPECT_FALSE(compare_product<double>(product, {&exact, 1, 1}));
  EXPECT_TRUE(compare_product<double>(product, {&rounded, 1, 1}));
}

TEST(CompareProduct, FailsNanAndZerosHoweverSmallTheInputs) {
  Example example(5, 6, 7);
  for (float& value : example.a) value *= 1e-20F;
  EXPECT_THAT(example.complaint(), HasSubstr("the wrong values are 0"));
  example.compute(in_order);
  example.c[8] = std::nanf("");
  EXPECT_THAT(example.complaint(), HasSubstr("c[1][2] is nan"));
}

TEST(CompareProduct, TellsUnwrittenCellsFromWrongOnes) {
  Example example(5, 6, 7);
  example.compute(in_order);
  std::fill(example.c.begin() + 24, example.c.end(), std::bit_cast<float>(kUnwritten));
  EXPECT_EQ(example.complaint(), "6 of the 30 cells of c were never written: the last row (4)");
}

TEST(CompareProduct, RecognisesATransposedResult) {
  Example example(5, 6, 7);
  example.compute(in_order);
  const Floats right = example.c;
  for (int i = 0; i < 30; ++i) example.c[i % 6 * 5 + i / 6] = right[i];
  EXPECT_THAT(example.complaint(), HasSubstr("transposed"));
}

TEST(CompareProduct, RecognisesOperandsThatWereMisread) {
  Example example(6, 6, 6);
  const Product<float> right = example.product();
  const auto complaint_about = [&](const Product<float>& asked) {
    return compare_product<float>(asked, {example.c.data(), asked.m(), asked.n(), 6})
        .value_or(Mismatch{})
        .message;
  };
  example.compute(in_order);
  EXPECT_THAT(complaint_about({.a = right.b, .b = right.a}), HasSubstr("B x A"));
  EXPECT_THAT(complaint_about({.a = right.a, .b = right.b.transposed()}),
              HasSubstr("B is read with its rows and columns swapped"));
  EXPECT_THAT(complaint_about({.a = {example.a.data(), 4, 6, 8}, .b = right.b}),
              HasSubstr("A's rows are taken to start k apart"));
}

TEST(CompareProduct, RecognisesASumThatStopsEarly) {
  Example example(5, 6, 37);
  example.compute([](const Floats& terms) { return in_order({terms.begin(), terms.end() - 5}); });
  EXPECT_THAT(example.complaint(), HasSubstr("only the first 32 of its 37 terms"));
}

TEST(CompareProduct, AppliesAlphaBetaAndTransposes) {
  const Floats a = {1, 2, 99, 3, 4};
  const Floats b = {5.5, 6, 7, 8};
  const Floats before = {1, 1, 1, 2};
  const Product<float> product{.a = {a.data(), 2, 2, 3},
                               .b = Matrix<float>{b.data(), 2, 2}.transposed(),
                               .alpha = 0.5,
                               .beta = -1,
                               .c = {before.data(), 2, 2}};
  const Floats right = {7.75, 10.5, 19.25, 24.5};
  const Floats without_beta = {8.75, 11.5, 20.25, 26.5};
  EXPECT_FALSE(compare_product<float>(product, {right.data(), 2, 2}));
  EXPECT_THAT(
      compare_product<float>(product, {without_beta.data(), 2, 2}).value_or(Mismatch{}).message,
      HasSubstr("beta times the old value is left out"));
}

TEST(CompareProduct, FindsOneSlightlyWrongCellInAProductTooLargeToCompareInFull) {
  Example example(700, 650, 600);
  ASSERT_GT(700.0 * 650 * 600, kComparedInFull);
  for (int i = 0; i < 600; ++i) example.a[345 * 600 + i] *= 1e-9F;
  example.compute_with_the_oracle();
  EXPECT_EQ(example.complaint(), "");
  example.c[345 * 650 + 77] += 0.02e-9F;
  EXPECT_THAT(example.complaint(), HasSubstr("c[345][77] is"));
}

}  // namespace
}  // namespace gpulab::suite
