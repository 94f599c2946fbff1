// What a PTX instruction does, and roughly what machine code ptxas makes of it.
#pragma once

#include <cstdint>

#include "sim/model/dataflow.h"
#include "sim/model/demand.h"
#include "sim/ptx/syntax.h"

namespace gpulab::sim::model {

enum class Role : std::uint8_t {
  compute,
  load,
  store,
  atomic,
  async_copy,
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
  bool is_tensor = false;
};

struct Lowered {
  Role role = Role::compute;
  Arithmetic arithmetic;
  Demand demand;       // for one warp, without what its memory requests cost
  double latency = 0;  // likewise
};

Lowered lower(const ptx::Instruction& instruction, const Dataflow& dataflow);

}  // namespace gpulab::sim::model
