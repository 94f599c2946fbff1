// A control experiment for the work gate. When data has been to the host, the call is made again on
// a GPU whose float arithmetic is wrong. An answer that comes out the same was not computed there,
// whatever its kernels did to look busy.
#pragma once

#include <cstddef>
#include <span>

#include "sim/ir/module.h"

namespace gpulab::judge {

// Makes each float sum and product come out a quarter too small, unless it only hands on one of
// its operands.
void spoil_arithmetic(sim::ir::Module& module);

// At most this many instructions stand for each of the original's.
inline constexpr int kControlSlowdown = 6;

// Of the words that a call changed, how many the control run changed in the same way.
struct Agreement {
  std::size_t changed = 0;
  std::size_t same = 0;

  void add(std::span<const std::byte> before, std::span<const std::byte> after,
           std::span<const std::byte> control);
  bool is_mostly_same() const { return same > changed / 2; }
};

}  // namespace gpulab::judge
