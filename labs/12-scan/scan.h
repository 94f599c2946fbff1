#pragma once

#include <cstddef>

// All pointers are to separate arrays in device memory, at multiples of 256 bytes. `scratch` is
// yours to use, and starts out unset at every call.

// Sets out[i] to in[0] + ... + in[i], for each i below n. Sums wrap around, as unsigned ones do.
// n is from 0 to 2^24, though only a GPU's speed test goes past 4.3 million. The GPU may still be
// working when this returns.
void scan(const unsigned* in, unsigned* out, int n, void* scratch);

// Copies the values of `in` that are not 0 to the start of `out`, in their order, and returns how
// many there are. `out` has room for n values; leave the rest of it alone. n is from 0 to 2^19.
int compact(const unsigned* in, unsigned* out, int n, void* scratch);

// The size of scan's scratch: n values, and 64 KB more.
constexpr std::size_t scan_scratch_bytes(std::size_t n) { return n * sizeof(unsigned) + 65536; }

// The size of compact's scratch: two arrays, each with 256 bytes to spare, and a scan's scratch.
constexpr std::size_t compact_scratch_bytes(std::size_t n) {
  return 2 * (n * sizeof(unsigned) + 256) + scan_scratch_bytes(n);
}
