// Arrays of random words on the card, and their comparison.
#pragma once

#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>

#include "../chip/measure.cuh"

// Only the bits in `mask` are kept.
inline void fill_with_random_words(unsigned* words, int n, unsigned mask = ~0U) {
  thrust::tabulate(thrust::device, words, words + n, [mask] __device__(int i) {
    return static_cast<unsigned>(random_bits(i + 1) >> 32) & mask;
  });
}

inline const char* compare_words(const unsigned* ours, const unsigned* peers, int n) {
  return thrust::equal(thrust::device, ours, ours + n, peers) ? "equal" : "WRONG";
}
