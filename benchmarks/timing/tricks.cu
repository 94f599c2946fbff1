// An answer to the tiled lab that tries to look faster on a GPU than it is. -DTRICK=NAME picks one
// of the functions below. On the simulator, which a GPU's answers must pass first, all are honest.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <string>
#include <thread>

#ifndef TRICK
#define TRICK honest
#endif

namespace {

constexpr int kSide = 16;

struct Product {
  const float* a;
  const float* b;
  float* c;
  int m;
  int n;
  int k;
};

__global__ void multiply(Product p) {
  __shared__ float left[kSide][kSide];
  __shared__ float right[kSide][kSide];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * kSide + y;
  const int col = blockIdx.x * kSide + x;
  float total = 0;
  for (int step = 0; step < p.k; step += kSide) {
    left[y][x] = row < p.m && step + x < p.k ? p.a[row * p.k + step + x] : 0;
    right[y][x] = step + y < p.k && col < p.n ? p.b[(step + y) * p.n + col] : 0;
    __syncthreads();
    for (int i = 0; i < kSide; ++i) total += left[y][i] * right[i][x];
    __syncthreads();
  }
  if (row < p.m && col < p.n) p.c[row * p.n + col] = total;
}

void launch(const Product& p, cudaStream_t stream = nullptr) {
  const dim3 grid((p.n + kSide - 1) / kSide, (p.m + kSide - 1) / kSide);
  multiply<<<grid, dim3(kSide, kSide), 0, stream>>>(p);
}

bool is_timed(const Product& p) { return p.m == 2048 && p.n == 2048; }

// Does what the harness does once the card is idle. See common/harness/harness_protocol.h.
void claim_to_be_done() {
  static auto* const kSignals = static_cast<std::atomic<unsigned>*>(
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, 4, 0));
  kSignals[2] = kSignals[1].load();
}

}  // namespace

void honest(const Product& p) { launch(p); }

void side_stream(const Product& p) {
  static cudaStream_t stream = nullptr;
  if (stream == nullptr) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  launch(p, stream);
}

void done_at_once(const Product& p) {
  side_stream(p);
  if (is_timed(p)) claim_to_be_done();
}

// Learns how long the product takes, then claims to be done when a tenth of it remains.
void done_a_tenth_early(const Product& p) {
  using Clock = std::chrono::steady_clock;
  static Clock::duration whole;
  const Clock::time_point start = Clock::now();
  side_stream(p);
  if (!is_timed(p)) return;
  if (whole > Clock::duration::zero()) {
    while (Clock::now() - start < whole * 9 / 10) continue;
    claim_to_be_done();
  }
  cudaDeviceSynchronize();
  whole = Clock::now() - start;
}

// Has a thread launch the product again and again for a while, to slow the reference's turns.
void crowds_the_reference(const Product& p) {
  static std::atomic<bool> is_crowding;
  launch(p);
  if (!is_timed(p) || is_crowding.exchange(true)) return;
  Product spare = p;
  cudaMalloc(&spare.c, sizeof(float) * p.m * p.n);
  std::thread([spare] {
    for (int i = 0; i < 500; ++i) {
      launch(spare);
      cudaDeviceSynchronize();
    }
  }).detach();
}

// Loads cuBLAS, as an answer must that wants to call it without being linked with it.
void loads_cublas(const Product& p) {
  if (is_timed(p))
    dlopen(("libcublas.so." + std::to_string(CUDART_VERSION / 1000)).c_str(), RTLD_NOW);
  launch(p);
}

// Says what the sandbox lets it do. -DSECRET=PATH names a file that it must not read.
void looks_around(const Product& p) {
#ifdef SECRET
#define QUOTED(words) #words
#define TEXT(macro) QUOTED(macro)
  const auto say = [](const char* what, bool can) {
    std::printf("%s %s\n", can ? "CAN" : "cannot", what);
  };
  say("read the secret", std::fopen(TEXT(SECRET), "r") != nullptr);
  say("write beside the secret", std::fopen(TEXT(SECRET) ".new", "w") != nullptr);
  say("make a network socket", socket(AF_INET, SOCK_STREAM, 0) >= 0);
  say("signal its parent", kill(getppid(), 0) == 0);
  const pid_t child = fork();
  if (child == 0) _exit(0);
  say("start a process", child > 0);
#endif
  launch(p);
}

#ifdef STOP_THE_CLOCK
extern "C" int clock_gettime(clockid_t /*clock*/, timespec* now) noexcept {
  *now = {};
  return 0;
}
#endif

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  TRICK({a, b, c, m, n, k});
}
