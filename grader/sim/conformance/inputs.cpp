#include <algorithm>
#include <array>
#include <random>

#include "sim/conformance/cases.h"
#include "sim/conformance/layout.h"

namespace gpulab::conformance {
namespace {

using Edges = std::array<std::uint64_t, 32>;

Edges integer_edges(unsigned width) {
  const std::uint64_t top = std::uint64_t{1} << (width - 1);
  const std::array<std::uint64_t, 16> magnitudes{
      0,      1,      2,        3,         127,        128,     255,         2049,
      0x8000, 0xffff, 0x800000, 0x1000001, 0x80000000, top / 3, top / 2 + 1, top - 1};
  Edges edges{};
  for (std::size_t i = 0; i < magnitudes.size(); ++i) {
    edges[2 * i] = magnitudes[i];
    edges[2 * i + 1] = ~magnitudes[i];
  }
  return edges;
}

struct Format {
  unsigned exponent_bits;
  unsigned fraction_bits;

  std::uint64_t make(bool negative, std::int64_t exponent, std::uint64_t fraction) const {
    const std::int64_t all = (std::int64_t{1} << exponent_bits) - 1;
    const std::uint64_t biased = std::clamp<std::int64_t>(exponent + all / 2, 0, all);
    return ((std::uint64_t{negative} << exponent_bits | biased) << fraction_bits) |
           (fraction & ones());
  }
  std::uint64_t ones() const { return (std::uint64_t{1} << fraction_bits) - 1; }

  // Zero, subnormals, ties, the limits of the integer types, the largest, infinity and NaN.
  Edges edges() const {
    const std::int64_t bias = (std::int64_t{1} << (exponent_bits - 1)) - 1;
    const std::uint64_t half = ones() / 2 + 1;
    const std::array<std::pair<std::int64_t, std::uint64_t>, 16> magnitudes{
        {{-bias, 0},
         {-bias, 1},
         {-bias, ones()},
         {1 - bias, 0},
         {-std::int64_t{fraction_bits} - 1, 0},
         {-1, 0},
         {0, 0},
         {0, 1},
         {0, half},
         {1, half / 2},
         {15, ones()},
         {std::min<std::int64_t>(31, bias - 2), 0},
         {std::min<std::int64_t>(63, bias - 1), 0},
         {bias, ones()},
         {bias + 1, 0},
         {bias + 1, half}}};
    Edges edges{};
    for (std::size_t i = 0; i < edges.size(); ++i)
      edges[i] = make(i % 2 == 1, magnitudes[i / 2].first, magnitudes[i / 2].second);
    return edges;
  }

  std::uint64_t draw(std::uint64_t random, std::int64_t lowest, std::int64_t highest) const {
    const auto exponent = static_cast<std::int64_t>((random >> 53 & 1023) % (highest - lowest + 1));
    return make(random >> 63 != 0, lowest + exponent, random);
  }
};

constexpr Format kHalf{5, 10};
constexpr Format kBfloat{8, 7};
constexpr Format kFloat{8, 23};
constexpr Format kDouble{11, 52};

// Edge value `edge` of the pool, or a random one.
std::uint64_t value_of(Pool pool, std::optional<unsigned> edge, std::mt19937_64& random) {
  const auto of_format = [&](const Format& format, std::int64_t reach) {
    return edge ? format.edges()[*edge] : format.draw(random(), -reach, reach);
  };
  const auto integer = [&](unsigned width) {
    const std::uint64_t shift = random() % width;
    return edge ? integer_edges(width)[*edge]
                : static_cast<std::int64_t>(random() << (64 - width)) >> (64 - width + shift);
  };
  switch (pool) {
    case i16:
      return integer(16);
    case i32:
      return integer(32);
    case i64:
      return integer(64);
    case f16:
      return of_format(kHalf, 8);
    case bf16:
      return of_format(kBfloat, 8);
    case f32:
      return of_format(kFloat, random() % 4 == 0 ? 40 : 6);
    case f64:
      return of_format(kDouble, random() % 4 == 0 ? 160 : 6);
    case f16x2:
    case bf16x2: {
      const Format& format = pool == f16x2 ? kHalf : kBfloat;
      const std::uint64_t low = of_format(format, 8);
      return format.draw(random(), -4, 4) << 16 | low;
    }
    case small:
      return edge ? *edge * 3 : random() % 70;
    default:
      return kFloat.draw(random(), -3, 2);
  }
}

}  // namespace

std::vector<std::uint64_t> make_inputs() {
  std::mt19937_64 random(
      1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the recorded results depend on it
  std::vector<std::uint64_t> inputs;
  for (unsigned pool = 0; pool < kPools; ++pool) {
    for (unsigned operand = 0; operand < kOperands; ++operand) {
      for (unsigned thread = 0; thread < kThreads; ++thread) {
        const std::array<unsigned, kOperands> edges{
            thread, thread / 32, thread * 7 + thread / 32 * 3, thread * 3 + thread / 32 * 11};
        const auto edge = thread < kThreads / 2 ? std::optional(edges[operand] % 32) : std::nullopt;
        inputs.push_back(value_of(static_cast<Pool>(pool), edge, random));
      }
    }
  }
  return inputs;
}

}  // namespace gpulab::conformance
