// The fastest histogram beside CUB's, on 2^30 bytes of several kinds.
#include <cub/device/device_histogram.cuh>

#include "fastest.cu"
#include "timing.cuh"

constexpr int kCount = 1 << 30;

// Random words, of which only the bits in `mask` are kept.
__global__ void fill(unsigned* words, unsigned mask) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned long long bits = (i + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  words[i] = bits >> 32 & mask;
}

std::vector<unsigned> bins_at(const unsigned* device) {
  std::vector<unsigned> bins(kBins);
  check(cudaMemcpy(bins.data(), device, kBins * sizeof(unsigned), cudaMemcpyDeviceToHost));
  return bins;
}

int main() {
  const Buffer<unsigned> words(kCount / 4), ours(kBins), theirs(kBins);
  const auto* bytes = reinterpret_cast<const unsigned char*>(static_cast<unsigned*>(words));
  std::size_t scratch_bytes = 0;
  const auto run_cub = [&](void* scratch) {
    check(cub::DeviceHistogram::HistogramEven(scratch, scratch_bytes, bytes,
                                              static_cast<unsigned*>(theirs), kBins + 1, 0, kBins,
                                              kCount));
  };
  run_cub(nullptr);
  const Buffer<char> scratch(scratch_bytes);

  const std::pair<const char*, unsigned> kinds[] = {{"random bytes", ~0U},
                                                    {"bytes of 16 values", 0x0f0f0f0f},
                                                    {"multiples of 32", 0xe0e0e0e0},
                                                    {"equal bytes", 0}};
  for (const auto& [name, mask] : kinds) {
    fill<<<kCount / 4 / 256, 256>>>(words, mask);
    race(
        std::string("2^30 ") + name, [&] { histogram(bytes, ours, kCount); }, "CUB",
        [&] { run_cub(static_cast<char*>(scratch)); },
        [&] { return bins_at(ours) == bins_at(theirs) ? "equal" : "WRONG"; });
  }
}
