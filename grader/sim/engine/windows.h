// What an address outside global memory stands for, for those who run kernels.
#pragma once

#include <cstddef>

#include "chip/geometry.h"

namespace gpulab::sim {

// Its place among its module's functions. Any other address gives a place past their end.
std::size_t function_at(Address address);

// Whether it is of an array in shared or local memory.
bool is_private_to_block(Address address);

}  // namespace gpulab::sim
