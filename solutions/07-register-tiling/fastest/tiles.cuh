// The shapes of tiles, and their way from global to shared memory.
#pragma once

struct Product {
  const float *a, *b;
  float* c;
  int m, n, k;
};

// A block computes kSide x kSide cells of C, kDepth terms at a time, in patches of kRows x kCols.
// kBlocks are to fit on an SM at once, which tells the compiler how many registers it may use.
template <int Side, int Depth, int Rows, int Cols, int Blocks>
struct Tiling {
  static constexpr int kSide = Side, kDepth = Depth, kRows = Rows, kCols = Cols, kBlocks = Blocks;
  static constexpr int kThreadsDown = kSide / kRows, kThreadsAcross = kSide / kCols;
  static constexpr int kThreads = kThreadsDown * kThreadsAcross;
};
using Large = Tiling<128, 8, 8, 16, 2>;  // the fewest loads for each multiply-add
using Small = Tiling<64, 16, 8, 8, 6>;   // more blocks, and less waste at the edges

// A's tile is transposed, so that a thread's four neighbouring rows are one 16-byte read. Its
// padding puts terms 0 and 4 of a row, which neighbouring threads store, 16 banks apart.
template <typename T>
struct alignas(16) Tiles {
  float a[T::kDepth][T::kSide + 4];
  float b[T::kDepth][T::kSide];
};

// Four floats, of which only the first `valid` exist; the others become 0. When kAligned, rows are
// whole quads at multiples of 16 bytes, so it is all four or none.
template <bool kAligned>
__device__ float4 load_quad(const float* from, int valid) {
  if (kAligned) return valid > 0 ? __ldg(reinterpret_cast<const float4*>(from)) : float4{};
  return {valid > 0 ? __ldg(from) : 0, valid > 1 ? __ldg(from + 1) : 0,
          valid > 2 ? __ldg(from + 2) : 0, valid > 3 ? __ldg(from + 3) : 0};
}

// Carries one thread's part of the tiles from global memory, through registers, to shared memory.
template <typename T, bool kAligned>
struct Loader {
  static constexpr int kQuads = T::kSide * T::kDepth / 4 / T::kThreads;
  static_assert(kQuads > 0, "more threads than a tile has quads");

  // The column and row of this thread's i-th quad. Two threads share a 32-byte sector of A.
  static __device__ int2 place_in_a(int i) {
    const unsigned pair = threadIdx.x / 2 + i * T::kThreads / 2;
    return make_int2(pair / T::kSide * 8 + threadIdx.x % 2 * 4, pair % T::kSide);
  }
  static __device__ int2 place_in_b(int i) {
    const unsigned cell = 4 * (threadIdx.x + i * T::kThreads);
    return make_int2(cell % T::kSide, cell / T::kSide);
  }

  __device__ Loader(const Product& p, int first_term) {
    __builtin_assume(threadIdx.x < T::kThreads);  // lets the compiler simplify the places
    for (int i = 0; i < kQuads; ++i) {
      const auto [x, y] = place_in_a(i);
      // Rows past the edge repeat the last one. Their sums are never stored.
      from_a[i] = p.a + size_t(min(blockIdx.y * T::kSide + y, p.m - 1)) * p.k + first_term + x;
    }
    for (int i = 0; i < kQuads; ++i) {
      const auto [x, y] = place_in_b(i);
      from_b[i] = p.b + size_t(first_term + y) * p.n + blockIdx.x * T::kSide + x;
    }
  }

  // Starts the loads of the next tiles. Nothing waits for them until `put`.
  __device__ void fetch(const Product& p, int terms_left) {
    const int cols_left = p.n - blockIdx.x * T::kSide;
    for (int i = 0; i < kQuads; ++i) {
      a[i] = load_quad<kAligned>(from_a[i], terms_left - place_in_a(i).x);
      from_a[i] += T::kDepth;
    }
    for (int i = 0; i < kQuads; ++i) {
      const auto [x, y] = place_in_b(i);
      b[i] = load_quad<kAligned>(from_b[i], y < terms_left ? cols_left - x : 0);
      from_b[i] += size_t(T::kDepth) * p.n;
    }
  }

  __device__ void put(Tiles<T>& tiles) const {
    for (int i = 0; i < kQuads; ++i) {
      const auto [x, y] = place_in_a(i);
      tiles.a[x][y] = a[i].x;
      tiles.a[x + 1][y] = a[i].y;
      tiles.a[x + 2][y] = a[i].z;
      tiles.a[x + 3][y] = a[i].w;
    }
    for (int i = 0; i < kQuads; ++i) {
      const auto [x, y] = place_in_b(i);
      reinterpret_cast<float4&>(tiles.b[y][x]) = b[i];
    }
  }

  const float *from_a[kQuads], *from_b[kQuads];
  float4 a[kQuads], b[kQuads];
};
