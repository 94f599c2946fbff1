#pragma once

#include <cstddef>

// Puts keys[0] to keys[n - 1] into `sorted`, in rising order of their lowest `bits` bits. Keys that
// agree in those bits keep their order. `bits` is 8, 16, 24 or 32. n is from 0 to 2^22, though
// only a GPU's speed test goes past 1.1 million.
//
// All pointers are to separate arrays in device memory, at multiples of 256 bytes. `keys` must stay
// as it is. `sorted` and `scratch` start out unset, and you may keep anything in them meanwhile.
// The GPU may still be working when this returns.
void radix_sort(const unsigned* keys, unsigned* sorted, int n, int bits, void* scratch);

// The size of the scratch: four arrays of n keys, and 1 MB more.
constexpr std::size_t sort_scratch_bytes(std::size_t n) {
  return 4 * n * sizeof(unsigned) + (1 << 20);
}
