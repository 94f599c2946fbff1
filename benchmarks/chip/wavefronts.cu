// Repeats one warp-wide access for each of many address patterns, and prints the SM's cycles for
// each request. wavefronts-h100.tsv is what an H100 printed.
#include <array>
#include <random>
#include <string>

#include "measure.cuh"

namespace {

enum class Access { shared_load, shared_store, global_load, global_store };
constexpr std::array kAccessNames = {"shared_load", "shared_store", "global_load", "global_store"};

constexpr int kSharedBytes = 32 << 10;
constexpr int kIdle = -1;

struct Pattern {
  int elements[32];  // for each lane, in units of the access's size, or kIdle
};

#define ACCESS(operation, scalar, pair, quad, ...)                         \
  if (Bytes == 4) asm volatile(operation ".u32 " scalar ";" __VA_ARGS__);  \
  if (Bytes == 8) asm volatile(operation ".v2.u32 " pair ";" __VA_ARGS__); \
  if (Bytes == 16) asm volatile(operation ".v4.u32 " quad ";" __VA_ARGS__)
#define LOAD(operation)                                                                  \
  ACCESS(operation, "%0, [%4]", "{%0, %1}, [%4]", "{%0, %1, %2, %3}, [%4]", : "+r"(v.x), \
         "+r"(v.y), "+r"(v.z), "+r"(v.w) : "l"(address) : "memory")
#define STORE(operation)                                                                  \
  ACCESS(operation, "[%4], %0", "[%4], {%0, %1}", "[%4], {%0, %1, %2, %3}", : : "r"(v.x), \
         "r"(v.y), "r"(v.z), "r"(v.w), "l"(address) : "memory")

template <Access Kind, int Bytes>
__device__ void access(std::size_t address, uint4& v) {
  if constexpr (Kind == Access::shared_load) {
    LOAD("ld.volatile.shared");
  } else if constexpr (Kind == Access::shared_store) {
    STORE("st.volatile.shared");
  } else if constexpr (Kind == Access::global_load) {
    LOAD("ld.relaxed.cta.global");
  } else {
    STORE("st.relaxed.cta.global");
  }
}

template <Access Kind, int Bytes>
__global__ void repeat(Pattern pattern, char* global, int rounds, long long* elapsed) {
  __shared__ __align__(128) char shared[kSharedBytes];
  const bool is_shared = Kind == Access::shared_load || Kind == Access::shared_store;
  const int element = pattern.elements[threadIdx.x % 32];
  const std::size_t base =
      is_shared ? __cvta_generic_to_shared(shared) : __cvta_generic_to_global(global);
  uint4 values[8] = {};
  unsigned seen = 0;
  const Stopwatch watch;
  if (element != kIdle) {
#pragma unroll 1
    for (int round = 0; round < rounds; ++round) {
      // ptxas would keep only the last of eight stores to one global address.
      const int apart = Kind == Access::global_store ? kSharedBytes : 0;
      for (int i = 0; i < 8; ++i)
        access<Kind, Bytes>(base + element * Bytes + i * apart, values[i]);
      for (const uint4& v : values) seen |= v.x | v.y | v.z | v.w;
    }
  }
  watch.stop(elapsed);
  if (seen == 0xfeedbeef) *elapsed = 0;
}

// Lanes form rows of `width`; `across` and `down` are the steps between their elements.
Pattern grid(int width, int across, int down, int first = 0, int lanes = 32) {
  Pattern pattern{};
  for (int lane = 0; lane < 32; ++lane) {
    pattern.elements[lane] =
        lane < lanes ? first + lane % width * across + lane / width * down : kIdle;
  }
  return pattern;
}

std::vector<Pattern> patterns() {
  std::vector<Pattern> all;
  for (int stride : {0, 1, 2, 3, 4, 8, 9, 16, 17, 32, 33}) all.push_back(grid(32, stride, 0));
  for (int width : {2, 4, 8, 16}) {
    for (int step : {1, 32, 33}) {
      all.push_back(grid(width, 0, step));
      all.push_back(grid(width, step, 0));
    }
    all.push_back(grid(width, 1, 64));
    all.push_back(grid(width, 1, 64 + width));
  }
  for (int first : {1, 8}) all.push_back(grid(32, 1, 0, first));
  for (int lanes : {1, 8, 16}) all.push_back(grid(32, 1, 0, 0, lanes));
  std::mt19937 random(1);
  for (int range : {4, 32, 256, 2048}) {
    for (int twin : {0, 1, 2, 3}) {
      Pattern pattern{};
      for (int lane = 0; lane < 32; ++lane) {
        const int other = lane ^ twin;
        pattern.elements[lane] = other < lane ? pattern.elements[other] : random() % range;
      }
      all.push_back(pattern);
    }
    Pattern sparse{};
    for (int& element : sparse.elements)
      element = random() % 4 ? kIdle : static_cast<int>(random() % range);
    all.push_back(sparse);
  }
  return all;
}

template <Access Kind, int Bytes>
void print_rows() {
  const Buffer<char> global(8 * kSharedBytes);
  for (const Pattern& pattern : patterns()) {
    const auto cycles = [&](int rounds) {
      return sm_cycles([&](long long* elapsed) {
        repeat<Kind, Bytes><<<1, 1024>>>(pattern, global, rounds, elapsed);
      });
    };
    const double each = (cycles(40) - cycles(8)) / (32 * 8 * 32);
    std::string elements;
    for (int element : pattern.elements) elements += ' ' + std::to_string(element);
    std::printf("%s\t%d\t%.2f\t%s\n", kAccessNames[static_cast<int>(Kind)], Bytes, each,
                elements.c_str() + 1);
  }
  check(cudaDeviceSynchronize());
}

template <Access Kind>
void print_sizes() {
  print_rows<Kind, 4>();
  print_rows<Kind, 8>();
  print_rows<Kind, 16>();
}

}  // namespace

int main() {
  std::puts("access\tbytes\tcycles\telements");
  print_sizes<Access::shared_load>();
  print_sizes<Access::shared_store>();
  print_sizes<Access::global_load>();
  print_sizes<Access::global_store>();
}
