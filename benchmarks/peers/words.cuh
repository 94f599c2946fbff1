// Arrays of random words on the card, and their comparison, for the scan and the sort.
#pragma once

#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>

#include <cstdint>

inline void fill_with_random_words(unsigned* words, int n) {
  thrust::tabulate(thrust::device, words, words + n, [] __device__(int i) {
    std::uint64_t bits = (i + 1) * 0x9e3779b97f4a7c15;  // SplitMix64
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return static_cast<unsigned>(bits >> 32);
  });
}

inline const char* compare_words(const unsigned* ours, const unsigned* peers, int n) {
  return thrust::equal(thrust::device, ours, ours + n, peers) ? "equal" : "WRONG";
}
