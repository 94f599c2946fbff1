// Lab 12's fastest scan beside CUB's. Both get the same input and scratch, which is allocated
// beforehand, and both clear what they need of it within their time.
#include <cub/device/device_scan.cuh>

#include "fastest.cu"
#include "timing.cuh"
#include "words.cuh"

int main() {
  constexpr int n = 1 << 28;
  std::size_t scratch_bytes = scan_scratch_bytes(n);
  const Buffer<unsigned> in_words(n), our_words(n), peer_words(n);
  const Buffer<char> scratch(scratch_bytes);
  unsigned *in = in_words, *ours = our_words, *peers = peer_words;
  fill_with_random_words(in, n);
  race(
      "2^28 words", [&] { scan(in, ours, n, scratch); }, "CUB DeviceScan",
      [&] { check(cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, in, peers, n)); },
      [&] { return compare_words(ours, peers, n); });
}
