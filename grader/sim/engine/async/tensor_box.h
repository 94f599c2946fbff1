// The box of a tensor that one copy takes, and how it lies in shared memory.
#pragma once

#include <span>

#include "sim/engine/async/tensor_map.h"
#include "sim/engine/async/transfer.h"

namespace gpulab::sim {

// Elements outside the tensor have no part on its side.
Transfer load_of_box(const TensorMap& map, std::span<const std::int32_t> corner, Address shared);
Transfer store_of_box(const TensorMap& map, std::span<const std::int32_t> corner, Address shared);

}  // namespace gpulab::sim
