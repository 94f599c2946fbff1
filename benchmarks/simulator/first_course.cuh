// The workloads of the kernels that a first course writes.
#pragma once

#include "kernels.cuh"

using Pixel = unsigned char;

template <auto kKernel>
Result time_product() {
  constexpr int kOrder = 500;
  const Mirrored<float> a(kOrder * kOrder);
  const Mirrored<float> b(kOrder * kOrder);
  return compare<float>(kOrder * kOrder, product_of(a, b), [&](float* c) {
    kKernel<<<tiles_over(kOrder), dim3(kTile, kTile)>>>(a.device, b.device, c, kOrder);
  });
}

inline Result time_addition() {
  const Mirrored<float> a(kCount);
  const Mirrored<float> b(kCount);
  return compare<float>(kCount, each(kCount, [&](int i) { return a.host[i] + b.host[i]; }),
                        [&](float* c) { add<<<kBlocks, kBlock>>>(a.device, b.device, c, kCount); });
}

inline Result time_look_ups() {
  const Mirrored<float> table(kCount);
  const Mirrored<int> keys(kCount, kCount);
  return compare<float>(
      kCount, each(kCount, [&](int i) { return table.host[keys.host[i]]; }),
      [&](float* out) { look_up<<<kBlocks, kBlock>>>(table.device, keys.device, out); });
}

template <auto kKernel>
Result time_transpose() {
  const Mirrored<float> in(kCount);
  return compare<float>(kCount,
                        each(kCount, [&](int i) { return in.host[i % kSide * kSide + i / kSide]; }),
                        [&](float* out) {
                          kKernel<<<tiles_over(kSide), dim3(kTile, kTile)>>>(in.device, out, kSide);
                        });
}

// `kValueAt` gives what `kKernel` writes to one cell of a square grid.
template <class T, auto kKernel, auto kValueAt>
Result time_stencil() {
  const Mirrored<T> in(kCount, 256);
  return compare<T>(
      kCount,
      each(kCount, [&](int i) { return kValueAt(in.host.data(), i % kSide, i / kSide, kSide); }),
      [&](T* out) { kKernel<<<tiles_over(kSide), dim3(kTile, kTile)>>>(in.device, out, kSide); });
}

inline Result time_medians() {
  constexpr int kMedians = kCount / 16;
  const Mirrored<int> values(kMedians, kCount);
  return compare<int>(
      kMedians, each(kMedians, [&](int i) { return median_at(values.host.data(), i, kMedians); }),
      [&](int* out) { take_medians<<<kMedians / kBlock, kBlock>>>(values.device, out, kMedians); });
}

// Zeros and ones, so that even a float's sum is exact.
template <class T, auto kKernel, int kGrid = kBlocks>
Result time_sum() {
  const Mirrored<T> values(kCount, 2);
  Mirrored<T> total(1);
  return compare(total, sum_of(values),
                 [&](T* out) { kKernel<<<kGrid, kBlock>>>(values.device, out, kCount); });
}

// Each block of `kKernel` scans `kStretch` values.
template <auto kKernel, int kStretch = kBlock>
Result time_scan() {
  const Mirrored<int> values(kCount);
  const auto scan_each_stretch = [&](int* sums) {
    for (int i = 0, running = 0; i < kCount; ++i) {
      sums[i] = running = values.host[i] + (i % kStretch == 0 ? 0 : running);
    }
  };
  return compare<int>(kCount, scan_each_stretch, [&](int* sums) {
    kKernel<<<kCount / kStretch, kBlock>>>(values.device, sums);
  });
}

template <auto kKernel, int kGrid>
Result time_histogram() {
  const Mirrored<unsigned char> bytes(kCount, kBins);
  Mirrored<int> counts(kBins);
  const auto count = [&](int* out) {
    for (const unsigned char byte : bytes.host) ++out[byte];
  };
  return compare(counts, count,
                 [&](int* out) { kKernel<<<kGrid, kBins>>>(bytes.device, out, kCount); });
}
