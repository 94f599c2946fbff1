// The fastest histogram beside CUB's, on 2^30 bytes of several kinds.
#include <cub/device/device_histogram.cuh>

#include "fastest.cu"
#include "timing.cuh"
#include "words.cuh"

constexpr int kCount = 1 << 30;

int main() {
  const Buffer<unsigned> words(kCount / 4), ours(kBins), theirs(kBins);
  const auto* bytes = reinterpret_cast<const unsigned char*>(words.data());
  std::size_t scratch_bytes = 0;
  const auto run_cub = [&](void* scratch) {
    check(cub::DeviceHistogram::HistogramEven(scratch, scratch_bytes, bytes, theirs.data(),
                                              kBins + 1, 0, kBins, kCount));
  };
  run_cub(nullptr);
  const Buffer<char> scratch(scratch_bytes);

  const std::pair<const char*, unsigned> kinds[] = {{"random bytes", ~0U},
                                                    {"bytes of 16 values", 0x0f0f0f0f},
                                                    {"multiples of 32", 0xe0e0e0e0},
                                                    {"equal bytes", 0}};
  for (const auto& [name, mask] : kinds) {
    fill_with_random_words(words, kCount / 4, mask);
    race(
        std::string("2^30 ") + name, [&] { histogram(bytes, ours, kCount); }, "CUB",
        [&] { run_cub(scratch.data()); }, [&] { return compare_words(ours, theirs, kBins); });
  }
}
