// Holds the simulator's own arithmetic to the C library's, on many more inputs than were recorded.
#include <bit>
#include <cfenv>
#include <cmath>
#include <format>
#include <limits>
#include <numbers>
#include <random>

#include "sim/engine/ops/float_formats.h"
#include "sim/engine/testing/kernel_test.h"

namespace gpulab::conformance {
namespace {

using namespace sim::testing;

using Words = std::vector<std::uint32_t>;

constexpr unsigned kSweepBlock = 256;
constexpr unsigned kSweep = 1 << 16;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

float as_float(std::uint32_t bits) { return std::bit_cast<float>(bits); }
std::uint32_t as_bits(float value) { return std::bit_cast<std::uint32_t>(value); }

// What `code` makes of the words a, b and c in the word d. It may use the 64-bit w.
Words results_of(const std::string& code, const Words& a, const Words& b, const Words& c) {
  Rig rig(std::format(R"(.version 8.0
    .target sm_90
    .address_size 64
    .visible .entry sweep(.param .u64 pa, .param .u64 pb, .param .u64 pc, .param .u64 pd) {{
      .reg .b32 a, b, c, d, t; .reg .b64 w;
      mov.u32 t, %ctaid.x; mov.u32 d, %tid.x; mad.lo.u32 t, t, {}, d;
      ld.param.u64 w, [pa]; mad.wide.u32 w, t, 4, w; ld.global.b32 a, [w];
      ld.param.u64 w, [pb]; mad.wide.u32 w, t, 4, w; ld.global.b32 b, [w];
      ld.param.u64 w, [pc]; mad.wide.u32 w, t, 4, w; ld.global.b32 c, [w];
      {};
      ld.param.u64 w, [pd]; mad.wide.u32 w, t, 4, w; st.global.b32 [w], d;
    }})",
                      kSweepBlock, code));
  const Address out = rig.unset(a.size());
  rig.launch("sweep", threads(kSweepBlock, a.size() / kSweepBlock), rig.upload(a), rig.upload(b),
             rig.upload(c), out);
  return rig.download<std::uint32_t>(out);
}

Words results_of(const std::string& code, const Words& a) { return results_of(code, a, a, a); }

// Bit patterns spread over all floats, after those at the edges.
Words all_kinds_of_floats() {
  Words words;
  for (const float edge :
       {0.0F, 0x1p-149F, 0x1p-126F, 0.5F, 1.0F, 4.0F, 128.0F, 149.0F, kInfinity}) {
    words.append_range(Words{as_bits(edge), as_bits(-edge)});
  }
  for (std::uint32_t bits = 0; words.size() < kSweep;) words.push_back(bits += 0x9e3779b9);
  return words;
}

Words floats_up_to(double limit) {
  Words words;
  for (unsigned i = 0; i < kSweep; ++i) {
    words.push_back(as_bits(static_cast<float>(limit * (2.0 * i / (kSweep - 1) - 1))));
  }
  return words;
}

// The largest error, as a share of the exact result or of `least` if that is more.
double worst_error(const std::string& instruction, double (*exact)(double), const Words& inputs,
                   double least = std::numeric_limits<float>::min()) {
  const Words results = results_of(instruction + " d, a", inputs);
  double worst = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const double due = exact(as_float(inputs[i]));
    if (results[i] == as_bits(sim::canonical(static_cast<float>(due)))) continue;
    const double error = std::abs(as_float(results[i]) - due) / std::max(std::abs(due), least);
    if (std::isnan(error) || due == 0) return kInfinity;
    worst = std::max(worst, error);
  }
  return worst;
}

using Arithmetic = OnEachVectorUnit;
INSTANTIATE_TEST_SUITE_P(Units, Arithmetic, OnEachVectorUnit::units());

// Each bound is the PTX ISA's, or tighter.
TEST_P(Arithmetic, ApproximationsAreNearTheExactFunctions) {
  const auto reciprocal_root = [](double x) { return 1 / std::sqrt(x); };
  for (const Words& inputs : {all_kinds_of_floats(), floats_up_to(2), floats_up_to(160)}) {
    EXPECT_LE(worst_error("ex2.approx.f32", std::exp2, inputs), 0x1p-23);
    EXPECT_LE(worst_error("lg2.approx.f32", std::log2, inputs, 1), 0x1p-23);
    EXPECT_LE(worst_error("tanh.approx.f32", std::tanh, inputs), 0x1p-23);
    EXPECT_LE(worst_error("rsqrt.approx.f32", reciprocal_root, inputs), 0x1p-23);
  }
  for (const double limit : {1e-38, 1e-3, 2 * std::numbers::pi, 1e6}) {
    EXPECT_LE(worst_error("sin.approx.f32", std::sin, floats_up_to(limit), 0.01), 0x1p-23);
    EXPECT_LE(worst_error("cos.approx.f32", std::cos, floats_up_to(limit), 0.01), 0x1p-23);
  }
}

TEST_P(Arithmetic, TheSineOfAnyFiniteAngleIsAtMostOne) {
  const Words angles = all_kinds_of_floats();
  const Words sines = results_of("sin.approx.f32 d, a", angles);
  for (std::size_t i = 0; i < angles.size(); ++i) {
    ASSERT_EQ(std::abs(as_float(sines[i])) <= 1, std::isfinite(as_float(angles[i]))) << angles[i];
  }
}

TEST_P(Arithmetic, ApproximationsHaveTheSameBitsAsOnThePortableUnit) {
  const Words inputs = all_kinds_of_floats();
  for (const std::string name : {"ex2", "lg2", "sin", "cos", "tanh", "rsqrt"}) {
    use_vector_unit(GetParam());
    const Words ours = results_of(name + ".approx.f32 d, a", inputs);
    use_vector_unit(sim::VectorUnit::portable);
    EXPECT_TRUE(ours == results_of(name + ".approx.f32 d, a", inputs)) << name;
  }
}

TEST_P(Arithmetic, DirectedRoundingAgreesWithTheProcessors) {
  const Words a = all_kinds_of_floats();
  Words b;
  Words c;
  std::mt19937 random(::testing::UnitTest::GetInstance()->random_seed());
  for (const std::uint32_t x : a) {
    b.push_back(random() % 4 == 0 ? as_bits(1) : random());
    // Half of the sums cancel, or nearly.
    c.push_back(random() % 2 == 0 ? random()
                                  : as_bits(-as_float(x) * as_float(b.back())) + random() % 2);
  }
  for (const auto& [name, mode] :
       {std::pair("rz", FE_TOWARDZERO), {"rm", FE_DOWNWARD}, {"rp", FE_UPWARD}}) {
    Words fused;
    Words sums;
    std::fesetround(mode);
    for (std::size_t i = 0; i < a.size(); ++i) {
      // Being volatile keeps the arithmetic between the changes of mode.
      const volatile float x = as_float(a[i]);
      const volatile float with_product = std::fma(x, as_float(b[i]), as_float(c[i]));
      const volatile float sum = x + as_float(c[i]);
      fused.push_back(as_bits(sim::canonical(with_product)));
      sums.push_back(as_bits(sim::canonical(sum)));
    }
    std::fesetround(FE_TONEAREST);
    EXPECT_TRUE(results_of(std::format("fma.{}.f32 d, a, b, c", name), a, b, c) == fused) << name;
    EXPECT_TRUE(results_of(std::format("add.{}.f32 d, a, c", name), a, b, c) == sums) << name;
  }
}

TEST_P(Arithmetic, LeadingZerosAreCountedAboveEveryRunOfOnes) {
  Words runs;
  Words zeros;
  for (unsigned i = 0; i < 32 * 32; ++i) {
    runs.push_back(~0U << i / 32 >> i % 32);
    zeros.push_back(i % 32);
  }
  EXPECT_EQ(results_of("clz.b32 d, a", runs), zeros);
}

TEST_P(Arithmetic, AWideShiftByALiteralIsTheSameAsByARegister) {
  const Words words = floats_up_to(1e9);
  for (const char* shift : {"shl.b64", "shr.u64", "shr.s64"}) {
    for (const std::uint32_t by : {0U, 33U, 64U, ~0U}) {
      const auto shifted_by = [&](const std::string& count) {
        const std::string code = std::format(
            "mov.b64 w, {{a, a}}; {} w, w, {}; mov.b64 {{a, d}}, w; add.u32 d, d, a", shift, count);
        return results_of(code, words, Words(kSweep, by), words);
      };
      EXPECT_TRUE(shifted_by(std::to_string(by)) == shifted_by("b")) << shift << " by " << by;
    }
  }
}

}  // namespace
}  // namespace gpulab::conformance
