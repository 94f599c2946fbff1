#pragma once

#include <cstddef>

constexpr int kBins = 256;

// Sets bins[v], for each v from 0 to 255, to how many of bytes[0] to bytes[n - 1] equal v.
// n is from 0 to 2^27.
//
// Both pointers are to device memory, and `bytes` is a multiple of 16. The bins start out unset.
// The GPU may still be working when this returns.
void histogram(const unsigned char* bytes, unsigned* bins, std::size_t n);
