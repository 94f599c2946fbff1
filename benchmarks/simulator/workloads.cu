// Times the simulator, with every check and counter on, beside a plain loop that does the same job:
//   ./gpulab run benchmarks/simulator/workloads.cu [-- NAME]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "kernels.cuh"

namespace {

constexpr int kCount = 1 << 22;
constexpr int kSide = 1 << 11;
constexpr int kOrder = 500;
constexpr int kRepeats = 3;

std::string wanted;
bool all_right = true;

template <class T>
struct Mirrored {
  // Small whole numbers, so that sums are exact in any order.
  explicit Mirrored(int count, unsigned limit = 16) : host(count) {
    static std::minstd_rand random(std::random_device{}());
    for (T& value : host) value = static_cast<T>(random() % limit);
    cudaMalloc(&device, count * sizeof(T));
    cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  }
  Mirrored(const Mirrored&) = delete;
  ~Mirrored() { cudaFree(device); }

  bool sides_agree() const {
    std::vector<T> copy(host.size());
    cudaMemcpy(copy.data(), device, copy.size() * sizeof(T), cudaMemcpyDeviceToHost);
    return copy == host;
  }

  std::vector<T> host;
  T* device = nullptr;
};

template <class Action>
double fastest_ms(Action action) {
  std::chrono::duration<double, std::milli> fastest = std::chrono::hours(1);
  for (int i = 0; i < kRepeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    action();
    fastest = std::min<decltype(fastest)>(fastest, std::chrono::steady_clock::now() - start);
  }
  return fastest.count();
}

// Both `loop` and `launch` take the output, which starts the same on both sides.
template <class T, class Loop, class Launch>
void compare(const std::string& name, int outputs, Loop loop, Launch launch) {
  if (name.find(wanted) == std::string::npos) return;
  Mirrored<T> out(outputs);
  const double plain = fastest_ms([&] { loop(out.host.data()); });
  const double simulated = fastest_ms([&] {
    launch(out.device);
    cudaDeviceSynchronize();
  });
  const bool right = out.sides_agree();
  all_right &= right;
  std::printf("%-22s %9.1f %13.1f %8.1f%s\n", name.c_str(), plain, simulated, simulated / plain,
              right ? "" : "  WRONG");
}

dim3 tiles_over(int side) { return dim3((side + kTile - 1) / kTile, (side + kTile - 1) / kTile); }

void time_products() {
  const Mirrored<float> a(kOrder * kOrder);
  const Mirrored<float> b(kOrder * kOrder);
  const auto multiply = [&, n = static_cast<int>(std::sqrt(a.host.size()))](float* c) {
    for (int i = 0; i < n * n; ++i) {
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += a.host[i / n * n + k] * b.host[k * n + i % n];
      c[i] = sum;
    }
  };
  compare<float>("product, naive", kOrder * kOrder, multiply, [&](float* c) {
    multiply_naively<<<tiles_over(kOrder), dim3(kTile, kTile)>>>(a.device, b.device, c, kOrder);
  });
  compare<float>("product, tiled", kOrder * kOrder, multiply, [&](float* c) {
    multiply_in_tiles<<<tiles_over(kOrder), dim3(kTile, kTile)>>>(a.device, b.device, c, kOrder);
  });
}

void time_maps() {
  const Mirrored<float> a(kCount);
  const Mirrored<float> b(kCount);
  const Mirrored<int> keys(kCount, kCount);
  const auto each = [](auto value_at, int count = kCount) {
    return [=](auto* out) {
      for (int i = 0; i < count; ++i) out[i] = value_at(i);
    };
  };
  constexpr int kBlocks = kCount / kBlock;
  const dim3 tile(kTile, kTile);
  compare<float>("vector addition", kCount, each([&](int i) { return a.host[i] + b.host[i]; }),
                 [&](float* c) { add<<<kBlocks, kBlock>>>(a.device, b.device, c, kCount); });
  compare<float>("random look-ups", kCount, each([&](int i) { return a.host[keys.host[i]]; }),
                 [&](float* out) { look_up<<<kBlocks, kBlock>>>(a.device, keys.device, out); });
  compare<float>("transpose", kCount,
                 each([&](int i) { return a.host[i % kSide * kSide + i / kSide]; }),
                 [&](float* out) { transpose<<<tiles_over(kSide), tile>>>(a.device, out, kSide); });
  compare<float>("stencil, 5 points", kCount, each([&](int i) {
                   return mean_of_neighbours(a.host.data(), i % kSide, i / kSide, kSide);
                 }),
                 [&](float* out) { relax<<<tiles_over(kSide), tile>>>(a.device, out, kSide); });

  using Pixel = unsigned char;
  const Mirrored<Pixel> image(kCount, 256);
  compare<Pixel>("stencil, 5 x 5 bytes", kCount, each([&](int i) {
                   return mean_of_square(image.host.data(), i % kSide, i / kSide, kSide);
                 }),
                 [&](Pixel* out) { blur<<<tiles_over(kSide), tile>>>(image.device, out, kSide); });
  constexpr int kMedians = kCount / 16;
  compare<int>(
      "medians of 9", kMedians,
      each([&](int i) { return median_at(keys.host.data(), i, kMedians); }, kMedians),
      [&](int* out) { take_medians<<<kMedians / kBlock, kBlock>>>(keys.device, out, kMedians); });
}

void time_folds() {
  const Mirrored<int> values(kCount);
  constexpr int kBlocks = kCount / kBlock;
  const auto sum = [&](int* total) {
    int own = 0;
    for (const int value : values.host) own += value;
    *total += own;
  };
  compare<int>("sum, grid-stride", 1, sum,
               [&](int* total) { sum_by_strides<<<64, kBlock>>>(values.device, total, kCount); });
  compare<int>("sum, shuffles", 1, sum, [&](int* total) {
    sum_by_shuffles<<<kBlocks, kBlock>>>(values.device, total, kCount);
  });
  compare<int>("sum, tree", 1, sum,
               [&](int* total) { sum_by_tree<<<kBlocks, kBlock>>>(values.device, total, kCount); });
  compare<int>("sum, fenced tickets", 1, sum, [&](int* total) {
    sum_with_fences<<<kBlocks, kBlock>>>(values.device, total, kCount);
  });
  const auto scan_each_block = [&](int* sums) {
    for (int i = 0, running = 0; i < kCount; ++i) {
      sums[i] = running = values.host[i] + (i % kBlock == 0 ? 0 : running);
    }
  };
  compare<int>("scan", kCount, scan_each_block,
               [&](int* sums) { scan<<<kBlocks, kBlock>>>(values.device, sums); });

  const Mirrored<unsigned char> bytes(kCount, kBins);
  const auto count = [&](int* counts) {
    for (const unsigned char byte : bytes.host) ++counts[byte];
  };
  compare<int>("histogram, global", kBins, count, [&](int* counts) {
    count_in_global<<<kBlocks, kBlock>>>(bytes.device, counts, kCount);
  });
  compare<int>("histogram, shared", kBins, count,
               [&](int* counts) { count_in_shared<<<64, kBins>>>(bytes.device, counts, kCount); });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) wanted = argv[1];
  std::printf("%-22s %9s %13s %8s\n", "", "loop, ms", "simulated, ms", "ratio");
  time_products();
  time_maps();
  time_folds();
  return all_right ? 0 : 1;
}
