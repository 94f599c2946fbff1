// cuBLAS and cuRAND, used rightly and wrongly.
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <curand.h>

#include <cmath>
#include <vector>

#include "scenario.h"

constexpr float kZero = 0;
constexpr float kOne = 1;

cublasHandle_t new_handle() {
  cublasHandle_t handle;
  cublasCreate(&handle);
  return handle;
}

template <class T>
T* as(const OnDevice& array) {
  return reinterpret_cast<T*>(array.data);
}

SCENARIO(product_with_a_transpose_a_stride_and_beta, "none") {
  const float a[] = {1, 2, 3, 4, 5, 6};
  const float b[] = {1, 0, 1, 0, 1, 1};
  float c[] = {1, 1, 1, 1};
  const float two = 2;
  OnDevice on_a, on_b, on_c;
  cublasSetVector(6, sizeof(float), a, 1, on_a, 1);
  cublasSetMatrix(3, 2, sizeof(float), b, 3, on_b, 5);
  cublasSetMatrix(2, 2, sizeof(float), c, 2, on_c, 3);
  REQUIRE(cublasSgemm(new_handle(), CUBLAS_OP_T, CUBLAS_OP_N, 2, 2, 3, &two, as<float>(on_a), 3,
                      as<float>(on_b), 5, &kOne, as<float>(on_c), 3) == CUBLAS_STATUS_SUCCESS);
  cublasGetMatrix(2, 2, sizeof(float), on_c, 3, c, 2);
  REQUIRE(c[0] == 9 && c[1] == 21 && c[2] == 11 && c[3] == 23);
}

SCENARIO(product_of_halves_into_fresh_managed_memory, "none") {
  const __half row[] = {1.5, 2};
  OnDevice on_row;
  float* c;
  cudaMemcpy(on_row, row, sizeof row, cudaMemcpyHostToDevice);
  cudaMallocManaged(&c, sizeof(float));
  cublasGemmEx(new_handle(), CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 2, &kOne, on_row, CUDA_R_16F, 1,
               on_row, CUDA_R_16F, 2, &kZero, c, CUDA_R_32F, 1, CUDA_R_32F, CUBLAS_GEMM_DEFAULT);
  cudaDeviceSynchronize();
  REQUIRE(*c == 6.25F);
  cudaFree(c);
}

SCENARIO(repeated_launch_sees_what_a_library_wrote, "none") {
  OnDevice from, to;
  curandGenerator_t generator;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  for (int round = 0; round < 8; ++round) {
    if (round == 5) curandGenerateUniform(generator, as<float>(from), kCount);
    duplicate<<<1, kCount>>>(to, from);
    REQUIRE((first_of(to) != 0) == (round >= 5));
  }
}

SCENARIO(random_numbers_follow_their_seed, "none") {
  OnDevice values;
  curandGenerator_t generator;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  const auto draw = [&] {
    std::vector<float> host(kCount);
    curandGenerateUniform(generator, as<float>(values), kCount);
    cudaMemcpy(host.data(), values, kBytes, cudaMemcpyDeviceToHost);
    return host;
  };
  curandSetPseudoRandomGeneratorSeed(generator, 7);
  const std::vector<float> first = draw();
  REQUIRE(draw() != first);
  curandSetPseudoRandomGeneratorSeed(generator, 7);
  REQUIRE(draw() == first);
  float sum = 0;
  for (const float value : first) sum += value;
  REQUIRE(std::abs(sum / kCount - 0.5) < 0.1);
  curandDestroyGenerator(generator);
}

void square(int n, const float* a, const float* beta, float* c) {
  cublasHandle_t blas = new_handle();
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &kOne, a, n, a, n, beta, c, n);  // <-
}
SCENARIO(product_larger_than_its_arrays, "error out-of-bounds") {
  square(17, as<float>(OnDevice()), &kZero, as<float>(OnDevice()));
}
SCENARIO(product_added_to_fresh_memory, "error uninitialized") {
  float* c;
  cudaMalloc(&c, kBytes);
  square(16, as<float>(OnDevice()), &kOne, c);
}
SCENARIO(product_read_before_it_is_done, "error missing-sync") {
  OnDevice a;
  Managed c;
  square(16, as<float>(a), &kZero, reinterpret_cast<float*>(c.data));
  sink = c[0];
}
