// Finds the array and the index in an address such as that of `a[i]`.
#pragma once

#include <optional>

#include "sim/ir/register_uses.h"

namespace gpulab::sim::ir {

// base + (index << shift), where the index has 32 bits.
struct IndexedAddress {
  const Operand* base = nullptr;
  const Operand* index = nullptr;
  unsigned shift = 0;
  bool is_signed = false;
};

// For the register through which `access` goes. Nothing unless both parts are registers, and the
// index still has the same value when the access runs.
std::optional<IndexedAddress> find_indexed_address(const Instruction& access,
                                                   const Operand& address,
                                                   const RegisterUses& uses);

}  // namespace gpulab::sim::ir
