// Times each lab's solutions beside their peers in cuBLAS or CUB. Start it with ./run.
#include <dlfcn.h>

#include <algorithm>
#include <cub/device/device_reduce.cuh>
#include <fstream>
#include <functional>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "product.cuh"
#include "report.cuh"

namespace gpulab::ladder {
namespace {

using Matmul = void(const float*, const float*, float*, int, int, int);

constexpr int kRepeats = 21;
constexpr double kWrongFrom = 1e-4;

// `error_of` spoils the output, makes the call, and looks at the result. That is the warm-up too.
// The two then take turns, so that a change in the card's clock falls on both.
Row race(Row row, const Call& ours, const Call& peers,
         const std::function<double(const Call&)>& error_of) {
  row.ours.error = error_of(ours);
  row.peers.error = error_of(peers);
  if (!(row.ours.error < kWrongFrom)) {
    throw std::runtime_error(row.lab + " is wrong for " + row.problem);
  }
  const Events events;
  std::vector<double> our_times, peer_times;
  for (int i = 0; i < kRepeats; ++i) {
    our_times.push_back(events.ms_around(ours));
    peer_times.push_back(events.ms_around(peers));
  }
  row.ours.ms = median(our_times);
  row.peers.ms = median(peer_times);
  return row;
}

template <typename T>
Row row_for(const std::string& lab, Shape shape) {
  return {lab, shape.name(), std::is_same_v<T, float> ? "cuBLAS FP32" : "cuBLAS FP64", false,
          2.0 * shape.m * shape.n * shape.k};
}

void copy(void* to, const void* from, size_t bytes) {
  CUDA_CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
}

class Ladder {
 public:
  explicit Ladder(std::string folder) : folder_(std::move(folder)) { check(cublasCreate(&blas_)); }
  Ladder(const Ladder&) = delete;
  ~Ladder() { cublasDestroy(blas_); }

  Row add() const {
    constexpr int kSide = 8192, kCount = kSide * kSide;
    const Buffer<float> a(kCount), b(kCount);
    const Buffer<double> exact_b(kCount);
    const Output<float> c(kSide, kSide);
    fill(a.data(), c.exact.data(), kSide, kSide, false, Values::mixed);
    fill(b.data(), exact_b.data(), kSide, kSide, true, Values::mixed);
    const double unit = 1;
    check(cublasDaxpy(blas_, kCount, &unit, exact_b.data(), 1, c.exact.data(), 1));

    const std::string lab = "00-first-kernel";
    auto* ours = load<void(const float*, const float*, float*, int)>(lab);
    const float one = 1;
    const auto peers = [&] {
      check(cublasSgeam(blas_, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, &one, a.data(), kSide, &one,
                        b.data(), kSide, c.got.data(), kSide));
    };
    return race(
        {lab, "2^26 floats", "cuBLAS geam", true, 3.0 * a.bytes()},
        [&] { ours(a.data(), b.data(), c.got.data(), kCount); }, peers, std::cref(c));
  }

  Row unified_memory() const {
    const std::string lab = "01-unified-memory";
    const auto [m, n, k] = kHeadline;
    load<void(int, int, int)>(lab, "ladder_init")(m, n, k);
    Row row = from_host<float>(lab, load<Matmul>(lab), m, n, k);
    load<void()>(lab, "ladder_cleanup")();
    return row;
  }

  Row grid_2d() const {
    const std::string lab = "02-grid-2d";
    return from_host<double>(lab, load<void(const double*, const double*, double*, int)>(lab),
                             kHeadline.n);
  }

  Row sgemm() const {
    const std::string lab = "03-sgemm";
    auto* ours = load<void(char, char, int, int, int, float, const float*, int, const float*, int,
                           float, float*, int)>(lab);
    return on_device(lab, [=](const float* a, const float* b, float* c, int m, int n, int k) {
      ours('N', 'N', m, n, k, 1, a, k, b, n, 0, c, n);
    });
  }

  Row grid_stride(int max_blocks) const {
    const std::string lab = "04-grid-stride";
    auto* ours = load<void(const float*, const float*, float*, int, int, int, int)>(lab);
    return on_device(lab, [=](auto... arguments) { ours(arguments..., max_blocks); });
  }

  Row matmul(const std::string& lab, Shape shape = kHeadline) const {
    return on_device(lab, load<Matmul>(lab), shape);
  }

  Row sum(int log_count) const {
    const int count = 1 << log_count;
    const Buffer<float> values(count);
    const Buffer<double> exact_values(count);
    const Output<float> total(1, 1);
    fill(values.data(), exact_values.data(), 1, count, false, Values::positive);
    double exact = 0;
    check(cublasDasum(blas_, count, exact_values.data(), 1, &exact));
    copy(total.exact.data(), &exact, sizeof(exact));

    size_t bytes = 0;
    CUDA_CHECK(cub::DeviceReduce::Sum(nullptr, bytes, values.data(), total.got.data(), count));
    const Buffer<char> scratch(bytes);
    const auto peers = [&] {
      CUDA_CHECK(
          cub::DeviceReduce::Sum(scratch.data(), bytes, values.data(), total.got.data(), count));
    };
    const std::string lab = "06-reduction";
    auto* ours = load<void(const float*, float*, size_t)>(lab);
    return race(
        {lab, "2^" + std::to_string(log_count) + " floats", "CUB", true, 4.0 * count},
        [&] { ours(values.data(), total.got.data(), count); }, peers, std::cref(total));
  }

 private:
  template <typename Function>
  Function* load(const std::string& lab, const char* name = "ladder_entry_point") const {
    void* library = dlopen((folder_ + "/" + lab + ".so").c_str(), RTLD_NOW);
    void* pointer = library == nullptr ? nullptr : dlsym(library, name);
    if (pointer == nullptr) throw std::runtime_error(dlerror());
    return *static_cast<Function**>(pointer);
  }

  Row on_device(const std::string& lab, const std::function<Matmul>& matmul,
                Shape shape = kHeadline) const {
    const Product<float> p(blas_, shape);
    const auto ours = [&] {
      matmul(p.a.data(), p.b.data(), p.c.got.data(), shape.m, shape.n, shape.k);
    };
    return race(row_for<float>(lab, shape), ours, [&] { p.with_cublas(); }, std::cref(p.c));
  }

  // These labs take host pointers, so the peer makes the same copies.
  template <typename T, typename Function, typename... Sizes>
  Row from_host(const std::string& lab, Function* matmul, Sizes... sizes) const {
    const Product<T> p(blas_, kHeadline);
    std::vector<T> a(p.a.size()), b(p.b.size()), c(p.c.got.size());
    copy(a.data(), p.a.data(), p.a.bytes());
    copy(b.data(), p.b.data(), p.b.bytes());
    const auto peers = [&] {
      copy(p.a.data(), a.data(), p.a.bytes());
      copy(p.b.data(), b.data(), p.b.bytes());
      p.with_cublas();
      copy(c.data(), p.c.got.data(), p.c.got.bytes());
    };
    const auto error_of = [&](const Call& call) {
      std::fill(c.begin(), c.end(), NAN);
      call();
      return p.c([&] { copy(p.c.got.data(), c.data(), p.c.got.bytes()); });
    };
    Row row = row_for<T>(lab, kHeadline);
    row.peer += " with copies";
    return race(row, [&] { matmul(a.data(), b.data(), c.data(), sizes...); }, peers, error_of);
  }

  std::string folder_;
  cublasHandle_t blas_ = nullptr;
};

std::vector<Row> other_sizes(const Ladder& ladder) {
  std::vector<Row> rows = {ladder.sum(20), ladder.sum(24)};
  for (const Shape& shape : kOtherShapes) rows.push_back(ladder.matmul("07-fastest", shape));
  return rows;
}

Results climb(const Ladder& ladder, bool with_managed_memory) {
  cudaDeviceProp gpu;
  CUDA_CHECK(cudaGetDeviceProperties(&gpu, 0));
  Results results = {std::string(gpu.name) + ", CUDA " + std::to_string(CUDART_VERSION / 1000) +
                     "." + std::to_string(CUDART_VERSION % 1000 / 10)};
  results.ladder = {ladder.add(),
                    ladder.grid_2d(),
                    ladder.sgemm(),
                    ladder.grid_stride(8 * gpu.multiProcessorCount),
                    ladder.matmul("05-tiled"),
                    ladder.sum(28),
                    ladder.matmul("07-register-tiling"),
                    ladder.matmul("07-fastest"),
                    ladder.matmul("08-tensor-cores")};
  if (gpu.major == 9) results.ladder.push_back(ladder.matmul("08-fastest"));
  if (with_managed_memory)
    results.ladder.insert(results.ladder.begin() + 1, ladder.unified_memory());
  results.other_sizes = other_sizes(ladder);
  return results;
}

void write(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush))
    throw std::runtime_error("cannot write " + path);
}

}  // namespace
}  // namespace gpulab::ladder

// The arguments are the folder of libraries, and then those of ./run.
int main(int argc, char** argv) {
  using namespace gpulab::ladder;
  try {
    const Results results = climb(Ladder(argv[1]), /*with_managed_memory=*/argc < 4);
    write(argv[2] + std::string("/ladder.md"), markdown_tables(results));
    write(argv[2] + std::string("/ladder.svg"), svg_chart(results));
  } catch (const std::exception& error) {
    std::cerr << "ladder: " << error.what() << '\n';
    return 1;
  }
}
