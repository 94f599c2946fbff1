// Matrix products to time: their shapes and values, their exact results, and cuBLAS's.
#pragma once

#include <cublas_v2.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

#include "values.cuh"

namespace gpulab::ladder {

using Call = std::function<void()>;

struct Shape {
  int m, n, k;

  std::string name() const {
    return std::to_string(m) + " × " + std::to_string(n) + " × " + std::to_string(k);
  }
};

constexpr Shape kHeadline = {4096, 4096, 4096};
constexpr Shape kOtherShapes[] = {{512, 512, 512},    {1024, 1024, 1024}, {2048, 2048, 2048},
                                  {8192, 8192, 8192}, {1000, 1000, 1000}, {3000, 3000, 3000},
                                  {4097, 4095, 4093}, {16, 4096, 4096},   {128, 4096, 4096},
                                  {4096, 64, 4096},   {4096, 4096, 64},   {256, 256, 8192}};
constexpr std::pair<Values, const char*> kOtherValues[] = {
    {Values::positive, "all positive"},
    {Values::scaled_lines, "A's rows and B's columns scaled"},
    {Values::half_zeros, "half of them 0"},
    {Values::scaled_terms, "A's columns and B's rows scaled"},
    {Values::balanced_terms, "the same, B's by the inverse"},
    {Values::ascending_terms, "the same, both in rising order"}};

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

// An output on the device, and what it should be.
template <typename T>
struct Output {
  Output(size_t rows, size_t cols, Values values = Values::mixed)
      : rows(rows), cols(cols), values(values), got(rows * cols), exact(rows * cols) {}

  double operator()(const Call& call) const {
    CUDA_CHECK(cudaMemset(got.data(), 0xff, got.bytes()));
    call();
    return relative_error(got.data(), exact.data(), rows, cols, values);
  }

  size_t rows, cols;
  Values values;
  Buffer<T> got;
  Buffer<double> exact;
};

template <typename T>
struct Product {
  Product(cublasHandle_t blas, Shape shape, Values values = Values::mixed)
      : blas(blas),
        shape(shape),
        a(shape.m * shape.k),
        b(shape.k * shape.n),
        c(shape.m, shape.n, values) {
    const Buffer<double> exact_a(a.size()), exact_b(b.size());
    fill(a.data(), exact_a.data(), shape.m, shape.k, false, values);
    fill(b.data(), exact_b.data(), shape.k, shape.n, true, values);
    gemm(cublasDgemm, exact_a.data(), exact_b.data(), c.exact.data());
    CUDA_CHECK(cudaDeviceSynchronize());
  }

  // cuBLAS is column-major, where the same bytes say that C' = B' x A'.
  template <typename Gemm, typename U>
  void gemm(Gemm function, const U* left, const U* right, U* result) const {
    const U one = 1, zero = 0;
    const auto [m, n, k] = shape;
    check(function(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, right, n, left, k, &zero, result,
                   n));
  }

  void with_cublas() const {
    if constexpr (std::is_same_v<T, float>) {
      gemm(cublasSgemm, a.data(), b.data(), c.got.data());
    } else {
      gemm(cublasDgemm, a.data(), b.data(), c.got.data());
    }
  }

  cublasHandle_t blas;
  Shape shape;
  Buffer<T> a, b;
  Output<T> c;
};

}  // namespace gpulab::ladder
