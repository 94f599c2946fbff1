// Holds the tensor cores' product to a plain statement of its rule, at every scale. The recordings
// show that the rule is an H100's, but only on moderate numbers.
#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "sim/engine/ops/float_formats.h"
#include "sim/engine/testing/kernel_test.h"

namespace gpulab::conformance {
namespace {

using namespace sim::testing;

constexpr std::size_t kOrder = 16;
using Square = std::vector<float>;  // by rows

constexpr const char* kProductKernel = R"(.version 8.0
  .target sm_90
  .address_size 64
  .visible .entry product(.param .u64 pa, .param .u64 pb, .param .u64 pc) {
    .reg .b32 a<4>, b<4>, c<8>; .reg .b64 w;
    ld.param.u64 w, [pa];
    wmma.load.a.sync.aligned.row.m16n16k16.global.bf16 {a0, a1, a2, a3}, [w];
    ld.param.u64 w, [pb];
    wmma.load.b.sync.aligned.row.m16n16k16.global.bf16 {b0, b1, b2, b3}, [w];
    ld.param.u64 w, [pc];
    wmma.load.c.sync.aligned.row.m16n16k16.global.f32 {c0, c1, c2, c3, c4, c5, c6, c7}, [w];
    wmma.mma.sync.aligned.row.row.m16n16k16.f32.bf16.bf16.f32 {c0, c1, c2, c3, c4, c5, c6, c7},
        {a0, a1, a2, a3}, {b0, b1, b2, b3}, {c0, c1, c2, c3, c4, c5, c6, c7};
    wmma.store.d.sync.aligned.row.m16n16k16.global.f32 [w], {c0, c1, c2, c3, c4, c5, c6, c7};
  })";

std::vector<std::uint32_t> simulated_product(const Square& a, const Square& b, const Square& c) {
  Rig rig(kProductKernel);
  const auto upload_bfloats = [&](const Square& square) {
    std::vector<std::uint16_t> bits;
    for (const float value : square) bits.push_back(std::bit_cast<std::uint32_t>(value) >> 16);
    return rig.upload(bits);
  };
  const Address sums = rig.upload(c);
  rig.launch("product", threads(32), upload_bfloats(a), upload_bfloats(b), sums);
  return rig.download<std::uint32_t>(sums);
}

float sum_by_the_rule(const Square& a, const Square& b, const Square& c, std::size_t cell) {
  const auto place_of = [](float x) { return x == 0 ? -400 : std::max(std::ilogb(x), -126); };
  std::vector<double> terms{c[cell]};
  std::vector<std::pair<float, float>> factors{{c[cell], 1}};
  for (std::size_t i = 0; i < kOrder; ++i) {
    const auto [x, y] =
        factors.emplace_back(a[cell / kOrder * kOrder + i], b[i * kOrder + cell % kOrder]);
    terms.push_back(double{x} * y);
  }
  const double plain = std::ranges::fold_left(terms, 0.0, std::plus());
  if (!std::isfinite(plain)) return sim::canonical(static_cast<float>(plain));

  int top = -400;
  for (const auto& [x, y] : factors) top = std::max(top, place_of(x) + place_of(y));
  const double unit = std::ldexp(1.0, top - 25);
  double sum = 0;
  for (const double term : terms) sum += std::trunc(term / unit) * unit;
  const auto nearest = static_cast<float>(sum);
  const bool rounded_out = std::abs(nearest) > std::abs(sum) && std::abs(sum) < 0x1p128;
  return rounded_out ? std::nextafter(nearest, 0.0F) : nearest;
}

class FloatProduct : public OnEachVectorUnit {
 protected:
  // Some zeros, and numbers of several sizes under 2^exponent, with only the `kept` bits.
  Square square_below(int exponent, std::uint32_t kept = 0xffff0000) {
    Square square(kOrder * kOrder);
    for (float& value : square) {
      const float drawn = std::ldexp(std::uniform_real_distribution<float>(-1, 1)(random_),
                                     exponent - static_cast<int>(random_() % 6));
      const std::uint32_t bits = random_() % 8 == 0 ? 0 : std::bit_cast<std::uint32_t>(drawn);
      value = std::bit_cast<float>(bits & kept);
    }
    return square;
  }

  static void expect_the_rule(const Square& a, const Square& b, const Square& c) {
    std::vector<std::uint32_t> due;
    for (std::size_t cell = 0; cell < c.size(); ++cell) {
      due.push_back(std::bit_cast<std::uint32_t>(sum_by_the_rule(a, b, c, cell)));
    }
    EXPECT_EQ(simulated_product(a, b, c), due);
  }

 private:
  std::mt19937 random_ = std::mt19937(::testing::UnitTest::GetInstance()->random_seed());
};
INSTANTIATE_TEST_SUITE_P(Units, FloatProduct, OnEachVectorUnit::units());

TEST_P(FloatProduct, FollowsTheRuleFromSubnormalsToOverflow) {
  for (const int of_a : {-200, -124, -66, -34, 0, 49, 66, 127}) {
    for (const int of_b : {-124, -34, 0, 49, 66}) {
      for (const int of_c : {-200, std::min(of_a + of_b, 127), 49}) {
        SCOPED_TRACE(::testing::Message() << of_a << ", " << of_b << ", " << of_c);
        expect_the_rule(square_below(of_a), square_below(of_b), square_below(of_c, ~0U));
      }
    }
  }
}

// Floats give way to doubles at both ends, and there one factor may be subnormal.
TEST_P(FloatProduct, FollowsTheRuleAtEverySizeOfProduct) {
  for (int of_product = -140; of_product <= 130; ++of_product) {
    const int least = std::max(-130, of_product - 127);
    for (const int of_a : {least, of_product / 2}) {
      SCOPED_TRACE(::testing::Message() << of_a << ", " << of_product);
      const int of_c = of_a == least ? -200 : std::min(of_product, 127);
      expect_the_rule(square_below(of_a), square_below(of_product - of_a), square_below(of_c, ~0U));
    }
  }
}

TEST_P(FloatProduct, ProductsOfZeroLeaveEvenASubnormalSumAsItIs) {
  const Square zeros(kOrder * kOrder);
  for (const int of_c : {-140, -120, 0, 127}) {
    expect_the_rule(zeros, square_below(127), square_below(of_c, ~0U));
  }
}

TEST_P(FloatProduct, HoldsTheLargestSumOfTermsThatAreAllAlike) {
  constexpr float kJustUnderTwo = 0x1.fep0F;
  for (const float sign : {1.0F, -1.0F}) {
    const Square with_sign(kOrder * kOrder, sign * kJustUnderTwo);
    expect_the_rule(with_sign, Square(kOrder * kOrder, kJustUnderTwo), with_sign);
  }
}

TEST_P(FloatProduct, InfinitiesAndNansReachOnlyTheirOwnSums) {
  // Some partial sums of the other cells are beyond a float's range.
  Square a = square_below(66);
  Square b = square_below(65);
  Square c = square_below(0, ~0U);
  a[3] = HUGE_VALF;
  b[37] = -HUGE_VALF;
  b[200] = NAN;
  c[100] = HUGE_VALF;
  expect_the_rule(a, b, c);
}

}  // namespace
}  // namespace gpulab::conformance
