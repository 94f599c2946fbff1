// Each thread adds up one long stretch of the array, and one thread joins the stretches.
#include "scan.h"

constexpr int kStretches = 1024;

template <bool kCountsKept>
__global__ void sum_stretches(const unsigned* in, int n, unsigned* sums) {
  const int length = n / kStretches + 1, first = threadIdx.x * length;
  unsigned sum = 0;
  for (int i = first; i < min(first + length, n); ++i) sum += kCountsKept ? in[i] != 0 : in[i];
  sums[threadIdx.x + 1] = sum;
}

__global__ void join_stretches(unsigned* sums) {
  sums[0] = 0;
  for (int i = 0; i < kStretches; ++i) sums[i + 1] += sums[i];
}

template <bool kCompacts>
__global__ void finish_stretches(const unsigned* in, unsigned* out, int n, const unsigned* sums) {
  const int length = n / kStretches + 1, first = threadIdx.x * length;
  unsigned sum = sums[threadIdx.x];
  for (int i = first; i < min(first + length, n); ++i) {
    if (!kCompacts) out[i] = sum += in[i];
    if (kCompacts && in[i] != 0) out[sum++] = in[i];
  }
}

template <bool kCompacts>
void launch(const unsigned* in, unsigned* out, int n, unsigned* sums) {
  sum_stretches<kCompacts><<<1, kStretches>>>(in, n, sums);
  join_stretches<<<1, 1>>>(sums);
  finish_stretches<kCompacts><<<1, kStretches>>>(in, out, n, sums);
}

void scan(const unsigned* in, unsigned* out, int n, void* scratch) {
  launch<false>(in, out, n, static_cast<unsigned*>(scratch));
}

int compact(const unsigned* in, unsigned* out, int n, void* scratch) {
  unsigned* sums = static_cast<unsigned*>(scratch);
  launch<true>(in, out, n, sums);
  int count = 0;
  cudaMemcpy(&count, sums + kStretches, sizeof(count), cudaMemcpyDeviceToHost);
  return count;
}
