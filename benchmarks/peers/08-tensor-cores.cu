// Lab 08's fastest.cu beside cuBLAS in FP32, on many shapes and kinds of values.
// flags: -lcublas
#include "../ladder/product.cuh"
#include "fastest.cu"
#include "timing.cuh"

namespace ladder = gpulab::ladder;

// Says whether the result was right. The errors are relative root mean squares, against float64.
bool race_product(cublasHandle_t blas, const std::string& name, ladder::Shape shape,
                  ladder::Values values = ladder::Values::mixed) {
  const ladder::Product<float> p(blas, shape, values);
  const auto ours = [&] {
    matmul(p.a.data(), p.b.data(), p.c.got.data(), shape.m, shape.n, shape.k);
  };
  const auto peer = [&] { p.with_cublas(); };
  const double error = p.c(ours), peer_error = p.c(peer);
  race(name, ours, "cuBLAS FP32", peer, [&] {
    char text[64];
    std::snprintf(text, sizeof text, "error %.2e against its %.2e", error, peer_error);
    return std::string(text);
  });
  return error < 2 * peer_error;
}

int main() {
  cublasHandle_t blas;
  ladder::check(cublasCreate(&blas));
  bool right = race_product(blas, ladder::kHeadline.name(), ladder::kHeadline);
  for (const auto& [values, name] : ladder::kOtherValues) {
    right &= race_product(blas, name, ladder::kHeadline, values);
  }
  for (const ladder::Shape& shape : ladder::kOtherShapes) {
    right &= race_product(blas, shape.name(), shape);
  }
  return right ? 0 : 1;
}
