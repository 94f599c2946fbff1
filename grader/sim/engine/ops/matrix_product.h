// The tensor cores' D = A B + C.
#pragma once

#include <cstdint>

#include "sim/engine/ops/fragment.h"
#include "sim/engine/program.h"

namespace gpulab::sim {

enum class Operands : std::uint8_t { f16, bf16, tf32, f64, s8_s8, s8_u8, u8_s8, u8_u8 };

// An op's `mode`. Its inputs are the registers of A, B and C, and its outputs those of D. C and D
// are 32 bits wide, or 64 for f64.
struct ProductShape {
  std::uint8_t m = 0, n = 0, k = 0;
  Operands operands = Operands::f16;

  unsigned operand_bits() const {
    if (operands >= Operands::s8_s8) return 8;
    if (operands == Operands::f64) return 64;
    return operands == Operands::tf32 ? 32 : 16;
  }
  Fragment a() const { return {Fragment::a, m, k, operand_bits()}; }
  Fragment b() const { return {Fragment::b, n, k, operand_bits()}; }
  Fragment c() const {
    return {Fragment::accumulator, m, n, operands == Operands::f64 ? 64U : 32U};
  }
};

Handler matrix_product(Operands operands);
void matrix_product_of_tainted(const Op& op, Warp& warp);

}  // namespace gpulab::sim
