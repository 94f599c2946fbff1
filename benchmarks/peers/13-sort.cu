// Lab 13's fastest sort beside CUB's. Both leave their input as it is, and get the same scratch,
// which is allocated beforehand. Both clear what they need of it within their time.
#include <cub/device/device_radix_sort.cuh>

#include "fastest.cu"
#include "timing.cuh"
#include "words.cuh"

int main() {
  constexpr int n = 1 << 26;
  std::size_t scratch_bytes = sort_scratch_bytes(n);
  const Buffer<unsigned> key_words(n), our_words(n), peer_words(n);
  const Buffer<char> scratch(scratch_bytes);
  unsigned *keys = key_words, *ours = our_words, *peers = peer_words;
  fill_with_random_words(keys, n);
  race(
      "2^26 random words", [&] { radix_sort(keys, ours, n, 32, scratch); }, "CUB DeviceRadixSort",
      [&] { check(cub::DeviceRadixSort::SortKeys(scratch, scratch_bytes, keys, peers, n)); },
      [&] { return compare_words(ours, peers, n); });
}
