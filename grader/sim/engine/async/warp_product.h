// The arithmetic of one warp's 16 rows of a `wgmma`.
#pragma once

#include <array>
#include <cstdint>

#include "sim/engine/async/matrix_descriptor.h"
#include "sim/ir/module.h"

namespace gpulab::sim {

struct WarpProduct {
  static constexpr unsigned kRows = 16;
  static constexpr unsigned kMostColumns = 256;
  using Line = std::array<std::uint8_t, MatrixDescriptor::kLineBytes>;

  // Adds A B to the sums.
  void compute();

  ir::Type sum_type;
  ir::Type a_type;
  ir::Type b_type;
  unsigned columns = 0;
  bool negates = false;
  bool saturates = false;
  bool is_exact = true;  // rounds as the tensor cores do
  alignas(64) std::array<Line, kRows> a;
  alignas(64) std::array<Line, kMostColumns> b;
  // By column, then by row. A half takes a whole word.
  alignas(64) std::array<std::uint32_t, std::size_t{kRows} * kMostColumns> sums;
};

}  // namespace gpulab::sim
