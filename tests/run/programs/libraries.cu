// cuBLAS, cuRAND and NVTX, used rightly and wrongly. library_codes.cu holds each routine to a card.
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <curand.h>
#include <nvtx3/nvToolsExt.h>

#include <cmath>
#include <set>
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
  curandSetGeneratorOffset(generator, 0);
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
SCENARIO(product_of_host_memory, "error wrong-side") {
  static float a[kCount];
  square(16, a, &kZero, as<float>(OnDevice()));
}
SCENARIO(product_over_its_own_factor, "error race") {
  OnDevice a;
  square(16, as<float>(a), &kZero, as<float>(a));
}

SCENARIO(only_what_a_routine_reads_must_be_set, "none") {
  const float below_diagonal = 3;
  const float sides[] = {1, 5};
  float x[2];
  float *triangle, *transposed;
  OnDevice b;
  cublasHandle_t blas = new_handle();
  cudaMalloc(&triangle, 4 * sizeof(float));
  cudaMalloc(&transposed, 2 * sizeof(float));
  cublasSetVector(1, sizeof(float), &below_diagonal, 1, triangle + 1, 1);
  cublasSetVector(2, sizeof(float), sides, 1, b, 1);
  cublasStrsv(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, 2, triangle, 2,
              as<float>(b), 1);
  cublasSgeam(blas, CUBLAS_OP_T, CUBLAS_OP_N, 1, 2, &kOne, as<float>(b), 2, &kZero, nullptr, 1,
              transposed, 1);
  cublasGetVector(2, sizeof(float), transposed, 1, x, 1);
  REQUIRE(x[0] == 1 && x[1] == 2);
  cudaFree(triangle);
  cudaFree(transposed);
}

SCENARIO(destroying_a_handle_waits, "none") {
  Managed to;
  OnDevice from;
  cublasHandle_t blas = new_handle();
  fill<<<1, kCount>>>(from, kCount, 7);
  cublasScopy(blas, kCount, as<float>(from), 1, reinterpret_cast<float*>(to.data), 1);
  cublasDestroy(blas);
  REQUIRE(to[kCount - 1] == 7);
}

SCENARIO(vector_scaled_while_another_stream_fills_it, "error missing-sync") {
  OnDevice x;
  cublasHandle_t blas = new_handle();
  cublasSetStream(blas, new_stream());
  fill<<<1, kCount, 0, new_stream()>>>(x, kCount, 7);
  cublasSscal(blas, kCount, &kOne, as<float>(x), 1);  // <-
}

SCENARIO(stride_that_leaves_its_vector, "error out-of-bounds") {
  float sum;
  cublasSasum(new_handle(), kCount, as<float>(OnDevice()), 2, &sum);  // <-
}

SCENARIO(batch_whose_pointers_are_on_the_host, "error wrong-side") {
  OnDevice a, c;
  float *as_[] = {as<float>(a)}, *cs[] = {as<float>(c)};
  constexpr auto kPlain = CUBLAS_OP_N;
  cublasSgemmBatched(new_handle(), kPlain, kPlain, 2, 2, 2, &kOne, as_, 2, as_, 2, &kZero, cs, 2,
                     1);
}

SCENARIO(handle_used_after_it_is_destroyed, "error api-error") {
  cublasHandle_t blas = new_handle();
  cublasDestroy(blas);
  REQUIRE(cublasSscal(blas, 1, &kOne, as<float>(OnDevice()), 1) == CUBLAS_STATUS_NOT_INITIALIZED);
}

SCENARIO(complex_numbers, "error unsupported") {
  cublasCswap(new_handle(), 0, nullptr, 1, nullptr, 1);  // <-
}

SCENARIO(more_random_numbers_than_fit, "error out-of-bounds") {
  curandGenerator_t generator;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  curandGenerateUniform(generator, as<float>(OnDevice()), kBytes);  // <-
}

SCENARIO(each_sobol_dimension_has_a_point_in_every_interval, "none") {
  constexpr int kDimensions = 40;
  curandGenerator_t generator;
  curandCreateGeneratorHost(&generator, CURAND_RNG_QUASI_SOBOL32);
  curandSetQuasiRandomGeneratorDimensions(generator, kDimensions);
  std::vector<unsigned> words(kDimensions * kCount);
  curandGenerate(generator, words.data(), words.size());
  std::set<size_t> intervals;
  for (size_t i = 0; i < words.size(); ++i) intervals.insert(i / kCount << 8 | words[i] >> 24);
  REQUIRE(intervals.size() == words.size());
}

// As the old header declares it, under a name that does not clash with the new one's.
extern "C" int pop_old_range(void* domain) asm("nvtxDomainRangePop");

SCENARIO(ranges_for_a_profiler, "none") {
  REQUIRE(nvtxRangePushA("new") == pop_old_range(nullptr));
  nvtxRangePop();
}
