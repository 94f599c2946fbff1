// What a PTX instruction does, as far as the counters care.
#pragma once

#include <cstdint>

#include "sim/ir/module.h"

namespace gpulab::sim::model {

using Role = ir::Pipe;

// For each thread; a tensor-core product is spread evenly over its warp.
struct Arithmetic {
  unsigned operations = 0;
  unsigned multiply_adds = 0;
  bool is_double = false;
  double tensor_cycles = 0;  // of an SM, for one warp
};

Role role_of(const ir::Instruction& instruction);
Arithmetic arithmetic_of(const ir::Instruction& instruction);

}  // namespace gpulab::sim::model
