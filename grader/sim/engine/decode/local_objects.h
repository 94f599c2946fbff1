// nvcc puts all of a function's local arrays in one variable, and takes the address of each as the
// frame pointer plus a constant. Moving those constants apart gives each array its own bounds.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/engine/program.h"

namespace gpulab::sim {

struct LocalObjects {
  std::vector<Extent> extents;  // as nvcc laid them out; the n-th is moved by n gaps
  std::unordered_map<const ir::Operand*, std::uint32_t> moves;  // what to add to these constants
};

// The frame stays one object if the function uses it in any other way.
LocalObjects find_local_objects(const ir::Function& function, std::size_t frame_bytes);

}  // namespace gpulab::sim
