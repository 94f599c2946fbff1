// How a tile learns where its keys with one digit go. Each digit has a thread that looks back.
#pragma once

#include "digits.cuh"

// A status is a count of 30 bits below a state, so it needs no fence. It is 0 until it is
// published.
constexpr unsigned kOwnCount = 1U << 30;
constexpr unsigned kPrefix = 2U << 30;  // the place in the output after the tile's last such key

// One digit's statuses.
class Column {
 public:
  __device__ Column(unsigned* statuses, int digit) : top_(statuses + digit) {}

  __device__ void publish(int tile, unsigned status) const {
    asm volatile("st.relaxed.gpu.b32 [%0], %1;" ::"l"(top_ + tile * kDigits), "r"(status));
  }

  // The prefix of the tile before this one. Tile 0 must publish nothing but its prefix.
  __device__ unsigned look_back(int tile) const {
    // Several tiles start in the time of one load, so a look at one tile at a time falls behind.
    constexpr int kWindow = 4;
    unsigned before = 0;
    for (int nearest = tile - 1;; nearest -= kWindow) {
      unsigned statuses[kWindow];
      for (int i = 0; i < kWindow; ++i) statuses[i] = load(max(nearest - i, 0));
#pragma unroll
      for (int i = 0; i < kWindow; ++i) {
        while (statuses[i] == 0) statuses[i] = load(nearest - i);
        before += statuses[i] % kOwnCount;
        if (statuses[i] >= kPrefix) return before;
      }
    }
  }

 private:
  __device__ unsigned load(int tile) const {
    unsigned status;
    asm volatile("ld.relaxed.gpu.b32 %0, [%1];" : "=r"(status) : "l"(top_ + tile * kDigits));
    return status;
  }

  unsigned* top_;
};
