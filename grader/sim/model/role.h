// What a PTX instruction does, as far as the counters care.
#pragma once

#include <cstdint>

#include "sim/ptx/syntax.h"

namespace gpulab::sim::model {

enum class Role : std::uint8_t {
  other,
  arithmetic,  // a float addition or multiplication, which is one machine instruction
  product,     // on the tensor cores
  load,
  store,
  atomic,
  async_copy,
  async_commit,
  async_wait,
  shuffle,
  barrier,
  branch,
  call,
};

// For each thread; a tensor-core product is spread evenly over its warp.
struct Arithmetic {
  unsigned operations = 0;
  unsigned multiply_adds = 0;
  bool is_double = false;
  double tensor_cycles = 0;  // of an SM, for one warp
};

Role role_of(const ptx::Instruction& instruction);
Arithmetic arithmetic_of(const ptx::Instruction& instruction);

}  // namespace gpulab::sim::model
