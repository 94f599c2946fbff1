#include "sim/device/libraries/random_sequences.h"

#include <algorithm>
#include <bit>
#include <random>

namespace gpulab::sim {
namespace {

constexpr std::uint32_t kCounterStep = 362437;

// A draw changes xorwow's 160 bits linearly, and so do any number of draws. This holds what becomes
// of each bit alone.
struct Jump {
  static Jump of_one_draw() {
    Jump jump;
    for (unsigned bit = 0; bit < jump.images.size(); ++bit) {
      Xorwow lone;
      lone.bits[bit / 32] = 1U << bit % 32;
      lone.next();
      jump.images[bit] = lone.bits;
    }
    return jump;
  }

  Xorwow::Bits from(const Xorwow::Bits& bits) const {
    Xorwow::Bits sum{};
    for (unsigned bit = 0; bit < images.size(); ++bit) {
      if ((bits[bit / 32] >> bit % 32 & 1) == 0) continue;
      std::ranges::transform(sum, images[bit], sum.begin(), std::bit_xor());
    }
    return sum;
  }

  Jump doubled() const {
    Jump twice;
    for (unsigned bit = 0; bit < images.size(); ++bit) twice.images[bit] = from(images[bit]);
    return twice;
  }

  std::array<Xorwow::Bits, 160> images{};
};

Xorwow seeded_xorwow(std::uint64_t seed) {
  const std::uint32_t low = 1099087573U * (static_cast<std::uint32_t>(seed) ^ 0xaad26b49U);
  const std::uint32_t high = 2591861531U * (static_cast<std::uint32_t>(seed >> 32) ^ 0xf7dcefddU);
  return {{123456789U + low, 362436069U ^ low, 521288629U + high, 88675123U ^ high, 5783321U + low},
          6615241U + low + high};
}

// Polynomials over GF(2) have a bit for each coefficient.
std::uint32_t product_modulo(std::uint32_t a, std::uint32_t b, std::uint32_t modulus) {
  std::uint32_t product = 0;
  for (; b != 0; b >>= 1) {
    product ^= a * (b & 1);
    a = std::min(a << 1, a << 1 ^ modulus);
  }
  return product;
}

bool is_power_of_x_one(std::uint32_t exponent, std::uint32_t modulus) {
  std::uint32_t power = 1;
  for (int bit = std::bit_width(exponent); bit-- > 0;) {
    power =
        product_modulo(product_modulo(power, power, modulus), 1 + (exponent >> bit & 1), modulus);
  }
  return power == 1;
}

// Whether the powers of x go through all remainders but 0.
bool is_primitive(std::uint32_t polynomial) {
  const std::uint32_t period = std::bit_floor(polynomial) - 1;
  if (!is_power_of_x_one(period, polynomial)) return false;
  for (std::uint32_t factor = 3; factor * factor <= period; factor += 2) {
    if (period % factor == 0 &&
        (is_power_of_x_one(factor, polynomial) || is_power_of_x_one(period / factor, polynomial))) {
      return false;
    }
  }
  return true;
}

Directions directions_from(std::uint32_t polynomial, std::mt19937_64& random) {
  const unsigned degree = std::bit_width(polynomial) - 1;
  Directions directions{};
  for (unsigned i = 0; i < degree; ++i) directions[i] = (random() | 1) << (63 - i);
  for (unsigned i = degree; i < directions.size(); ++i) {
    directions[i] = directions[i - degree] >> degree;
    for (unsigned back = 1; back <= degree; ++back) {
      directions[i] ^= directions[i - back] * (polynomial >> (degree - back) & 1);
    }
  }
  return directions;
}

}  // namespace

std::uint32_t Xorwow::next() {
  const std::uint32_t oldest = bits[0] ^ bits[0] >> 2;
  bits = {bits[1], bits[2], bits[3], bits[4], bits[4] ^ bits[4] << 4 ^ oldest ^ oldest << 1};
  return bits[4] + (counter += kCounterStep);
}

XorwowStreams::XorwowStreams(std::uint64_t seed, std::uint64_t turns) : turn_(turns) {
  constexpr unsigned kStreams = 4096;
  constexpr unsigned kDistanceBits = 67;
  const std::uint64_t rounds = turns / kStreams;
  Xorwow stream = seeded_xorwow(seed);
  stream.counter += kCounterStep * static_cast<std::uint32_t>(rounds);
  Jump jump = Jump::of_one_draw();
  for (unsigned bit = 0; bit < kDistanceBits; ++bit, jump = jump.doubled()) {
    if (bit < 64 && (rounds >> bit & 1) != 0) stream.bits = jump.from(stream.bits);
  }
  for (unsigned i = 0; i < kStreams; ++i, stream.bits = jump.from(stream.bits)) {
    streams_.push_back(stream);
    if (i < turns % kStreams) streams_.back().next();
  }
}

std::vector<Directions> sobol_directions(unsigned dimensions) {
  std::vector<Directions> all(1);
  for (unsigned i = 0; i < all[0].size(); ++i) all[0][i] = std::uint64_t{1} << (63 - i);
  std::mt19937_64 random(all.size());  // the standard fixes its numbers
  for (std::uint32_t polynomial = 3; all.size() < dimensions; polynomial += 2) {
    if (is_primitive(polynomial)) all.push_back(directions_from(polynomial, random));
  }
  return all;
}

std::uint64_t sobol_point(const Directions& directions, std::uint64_t index) {
  std::uint64_t point = 0;
  for (std::uint64_t gray = index ^ index >> 1; gray != 0; gray &= gray - 1) {
    point ^= directions[std::countr_zero(gray)];
  }
  return point;
}

}  // namespace gpulab::sim
