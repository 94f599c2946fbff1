// Atomics by themselves: each type, on few addresses and on many.
#include "cases.cuh"

constexpr int kThreads = 1 << 20;
constexpr int kBlock = 256;
using D = const Data&;

// Only the first `lanes` of each warp take part. Bins lie `spacing` elements apart.
template <class T, bool IsUsed = false>
__global__ void add_at_random(T* bins, T* seen, unsigned count, unsigned spacing, unsigned lanes) {
  if (threadIdx.x % 32 >= lanes) return;
  const T before = atomicAdd(&bins[(scramble(thread_index()) & (count - 1)) * spacing], T(lanes));
  if (IsUsed) seen[thread_index()] = before;
}

template <class T>
__global__ void add_in_order(T* bins, unsigned count) {
  for (int i = 0; i < 4; ++i) atomicAdd(&bins[(thread_index() + i * kThreads) & (count - 1)], T(1));
}

__global__ void count_all(unsigned* total) { atomicAdd(total, 1); }

__global__ void raise_at_random(unsigned* bins, unsigned count) {
  atomicMax(&bins[scramble(thread_index()) & (count - 1)], thread_index());
}

__global__ void claim_at_random(unsigned* bins, unsigned* seen, unsigned count) {
  seen[thread_index()] = atomicCAS(&bins[scramble(thread_index()) & (count - 1)], 0, 1);
}

enum class Change { count, add, raise };

template <class T, Change How>
__global__ void change_in_shared(T* out, unsigned count) {
  __shared__ T bins[1024];
  for (int i = threadIdx.x; i < 1024; i += kBlock) bins[i] = 0;
  __syncthreads();
  unsigned state = scramble(thread_index());
  for (int i = 0; i < 64; ++i) {
    state = state * 1664525 + 1013904223;
    T* bin = &bins[state >> 22 & (count - 1)];
    if constexpr (How == Change::count) atomicAdd(bin, 1);
    if constexpr (How == Change::add) atomicAdd(bin, T(threadIdx.x));
    if constexpr (How == Change::raise) atomicMax(bin, state);
  }
  __syncthreads();
  out[thread_index()] = bins[threadIdx.x];
}

template <class T, bool IsUsed = false>
Case at_random(const std::string& name, unsigned count, unsigned spacing = 1, unsigned lanes = 32) {
  const std::size_t words = std::max<std::size_t>(count * spacing, kThreads) * sizeof(T) / 4;
  return {name, words, [=](D d) {
            add_at_random<T, IsUsed><<<kThreads / kBlock, kBlock>>>(
                d.out<T>(), static_cast<T*>(d.second), count, spacing, lanes);
          }};
}

template <class T, Change How>
Case in_shared(const std::string& name, unsigned count) {
  return {named(name, count), kThreads,
          [=](D d) { change_in_shared<T, How><<<1056, kBlock>>>(d.out<T>(), count); }};
}

int main(int argc, char** argv) {
  constexpr int kGrid = kThreads / kBlock;
  std::vector<Case> cases = {
      at_random<unsigned>("one_lane_integer", 1, 1, 1),
      at_random<unsigned, true>("one_lane_ticket", 1, 1, 1),
      at_random<float>("one_lane_float", 1, 1, 1),
      {"count_all", kThreads, [](D d) { count_all<<<kGrid, kBlock>>>(d.out<unsigned>()); }}};
  for (const unsigned count : {1, 8, 32, 256, 4096, 1 << 20, 1 << 24}) {
    cases.push_back(at_random<unsigned>(named("integers", count), count));
    cases.push_back(at_random<float>(named("floats", count), count));
  }
  for (const unsigned count : {256, 1 << 20}) {
    cases.push_back(at_random<unsigned, true>(named("tickets", count), count));
    cases.push_back(at_random<double>(named("doubles", count), count));
    cases.push_back({named("maxima", count), kThreads,
                     [=](D d) { raise_at_random<<<kGrid, kBlock>>>(d.out<unsigned>(), count); }});
    cases.push_back({named("swaps", count), kThreads, [=](D d) {
                       claim_at_random<<<kGrid, kBlock>>>(d.out<unsigned>(),
                                                          static_cast<unsigned*>(d.second), count);
                     }});
  }
  for (const unsigned spacing : {8, 128, 1024}) {
    cases.push_back(at_random<unsigned>(named("16_bins_spaced", spacing), 16, spacing));
  }
  for (const unsigned count : {32, 4 * kThreads}) {
    cases.push_back({named("integers_in_order", count), 4 * kThreads,
                     [=](D d) { add_in_order<<<kGrid, kBlock>>>(d.out<unsigned>(), count); }});
    cases.push_back({named("floats_in_order", count), 4 * kThreads,
                     [=](D d) { add_in_order<<<kGrid, kBlock>>>(d.out(), count); }});
  }
  for (const unsigned count : {1, 32, 256}) {
    cases.push_back(in_shared<unsigned, Change::count>("shared_counts", count));
    cases.push_back(in_shared<unsigned, Change::add>("shared_integers", count));
    cases.push_back(in_shared<float, Change::add>("shared_floats", count));
  }
  cases.push_back(in_shared<unsigned, Change::raise>("shared_maxima", 32));
  cases.push_back(in_shared<double, Change::add>("shared_doubles", 256));
  return run_cases(cases, argc, argv);
}
