// The sequences behind cuRAND's generators.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace gpulab::sim {

// Marsaglia's xorwow, seeded as cuRAND does.
struct Xorwow {
  using Bits = std::array<std::uint32_t, 5>;

  std::uint32_t next();

  Bits bits{};
  std::uint32_t counter = 0;
};

// cuRAND's default order: 4,096 streams, 2^67 draws apart, take turns.
class XorwowStreams {
 public:
  // As if `turns` had been taken, of one draw each.
  XorwowStreams(std::uint64_t seed, std::uint64_t turns);

  Xorwow& take_turn() { return streams_[turn_++ % streams_.size()]; }

 private:
  std::vector<Xorwow> streams_;
  std::uint64_t turn_;
};

// Sobol's direction numbers for one dimension, as fractions of 2^64.
using Directions = std::array<std::uint64_t, 64>;

// The first two dimensions are the same in any Sobol sequence. For the others, cuRAND starts from
// Joe and Kuo's tables, and this from pseudorandom odd numbers.
std::vector<Directions> sobol_directions(unsigned dimensions);
std::uint64_t sobol_point(const Directions& directions, std::uint64_t index);

}  // namespace gpulab::sim
