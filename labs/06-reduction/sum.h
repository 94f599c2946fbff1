#pragma once

#include <cstddef>

// Sets *total to the sum of values[0] to values[n - 1], added in any order; n is from 0 to 2^25.
//
// Both pointers are to device memory. `values` may be any float's address: not always a multiple
// of 16. *total starts out unset. The GPU may still be working when this returns.
void sum(const float* values, float* total, std::size_t n);
