// Prints what cuBLAS and cuRAND compute and return. library_codes.txt holds the answers of CUDA
// 13.0's on an H200. The inputs are small whole numbers, so that the order of a sum does not
// matter.
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <curand.h>

#include <cstdio>

#define SHOW(...) std::printf("%s: %d\n", #__VA_ARGS__, static_cast<int>(__VA_ARGS__))
// Also shows what the call leaves in `array`, which it then puts back.
#define SHOW_IN(array, ...) (SHOW(__VA_ARGS__), array.show())

constexpr auto N = CUBLAS_OP_N;
constexpr auto T = CUBLAS_OP_T;
constexpr auto kLower = CUBLAS_FILL_MODE_LOWER;
constexpr auto kUpper = CUBLAS_FILL_MODE_UPPER;
constexpr auto kLeft = CUBLAS_SIDE_LEFT;
constexpr auto kRight = CUBLAS_SIDE_RIGHT;
constexpr auto kUnit = CUBLAS_DIAG_UNIT;
constexpr auto kNonUnit = CUBLAS_DIAG_NON_UNIT;
constexpr auto F16 = CUDA_R_16F;
constexpr auto F32 = CUDA_R_32F;
constexpr auto F64 = CUDA_R_64F;
constexpr auto kAny = CUBLAS_GEMM_DEFAULT;

template <class Number>
struct Numbers {
  static constexpr int kCount = 12;

  // With a leading dimension of 3 or 4, diagonals hold powers of two.
  explicit Numbers(int seed) {
    for (int i = 0; i < kCount; ++i) {
      const bool is_diagonal = i % 4 == 0 || i % 5 == 0;
      first[i] = static_cast<Number>(is_diagonal ? 1 << (i + seed) % 3 : (i * seed) % 7 - 3);
    }
    cudaMalloc(&data, sizeof first);
    cudaMemcpy(data, first, sizeof first, cudaMemcpyHostToDevice);
  }
  operator Number*() const { return data; }

  void show() const {
    Number now[kCount];
    cudaMemcpy(now, data, sizeof now, cudaMemcpyDeviceToHost);
    for (const Number one : now) std::printf(" %.5g", static_cast<double>(one) + 0.0);
    std::puts("");
    cudaMemcpy(data, first, sizeof first, cudaMemcpyHostToDevice);
  }

  Number first[kCount];
  Number* data = nullptr;
};

template <class Number>
Number** pointers(Number* first, Number* second) {
  Number* both[] = {first, second};
  Number** on_device;
  cudaMalloc(&on_device, sizeof both);
  cudaMemcpy(on_device, both, sizeof both, cudaMemcpyHostToDevice);
  return on_device;
}

cublasHandle_t h;
const float zero = 0, one = 1, two = 2, three = 3;
const double point_five = 0.5;

void vectors() {
  const Numbers<float> x(2), y(3);
  const Numbers<double> u(2), v(3);
  const Numbers<__half> p(2), q(3);
  float result = -1;
  double wide = -1;
  int index = -1;
  SHOW_IN(y, cublasSaxpy(h, 4, &two, x, 3, y, -2));
  SHOW_IN(y, cublasSaxpy(h, 4, &two, x, 0, y, 1));
  SHOW_IN(y, cublasSaxpy(h, -1, &two, x, 1, y, 1));
  SHOW_IN(v, cublasDaxpy(h, 12, &point_five, u, 1, v, 1));
  SHOW_IN(q, cublasAxpyEx(h, 5, &two, F32, p, F16, 1, q, F16, 2, F32));
  SHOW_IN(x, cublasSscal(h, 4, &three, x, 2));
  SHOW_IN(x, cublasSscal(h, 4, &three, x, -1));
  SHOW_IN(x, cublasSscal(h, 4, &three, x, 0));
  SHOW_IN(p, cublasScalEx(h, 4, &three, F32, p, F16, 1, F32));
  SHOW_IN(y, cublasScopy(h, 4, x, -1, y, 3));
  SHOW_IN(y, cublasScopy(h, 4, x, 0, y, 1));
  SHOW_IN(u, cublasDswap(h, 3, u, 2, v, -1)), v.show();
  SHOW_IN(x, cublasSrot(h, 3, x, 1, y, 2, &two, &three)), y.show();
  SHOW((cublasSdot(h, 4, x, -2, y, 3, &result), result));
  SHOW((cublasSdot(h, 0, x, 1, y, 1, &result), result));
  SHOW((cublasDdot(h, 12, u, 1, v, 1, &wide), wide));
  SHOW((cublasDotEx(h, 12, x, F32, 1, y, F32, 1, &result, F32, F32), result));
  SHOW((cublasSasum(h, 6, x, 2, &result), result));
  SHOW((cublasSasum(h, 6, x, -1, &result), result));
  SHOW((cublasSnrm2(h, 12, x, 1, &result), 1000 * result));
  SHOW((cublasSnrm2(h, 6, x, -1, &result), 1000 * result));
  SHOW((cublasSnrm2(h, 6, x, 0, &result), 1000 * result));
  SHOW((cublasNrm2Ex(h, 5, u, F64, 2, &wide, F64, F64), 1000 * wide));
  SHOW((cublasIsamax(h, 12, y, 1, &index), index));
  SHOW((cublasIdamin(h, 6, u, 2, &index), index));
  SHOW((cublasIsamax(h, 0, y, 1, &index), index));
  SHOW((cublasIsamax(h, 4, y, -1, &index), index));
  SHOW(cublasAxpyEx(h, 5, &two, F32, p, F16, 1, y, F32, 1, F32));

  cublasPointerMode_t mode;
  SHOW(cublasSetPointerMode(h, static_cast<cublasPointerMode_t>(2)));
  SHOW(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE));
  SHOW((cublasGetPointerMode(h, &mode), mode));
  SHOW_IN(y, cublasSdot(h, 4, x, 1, x, 1, y));
  SHOW_IN(y, cublasSaxpy(h, 4, x.data + 1, x, 1, y, 1));
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
}

void matrices_and_vectors() {
  const Numbers<float> a(1), x(2), y(3);
  const Numbers<double> b(1), u(2), v(3);
  SHOW_IN(y, cublasSgemv(h, N, 2, 3, &two, a, 4, x, 2, &three, y, -1));
  SHOW_IN(v, cublasDgemv(h, T, 2, 3, &point_five, b, 3, u, -1, &point_five, v, 2));
  SHOW_IN(y, cublasSgemv(h, N, 2, 0, &two, a, 4, x, 1, &three, y, 1));
  SHOW_IN(y, cublasSgemvStridedBatched(h, N, 2, 2, &one, a, 2, 4, x, 1, 2, &zero, y, 1, 3, 3));
  SHOW_IN(a, cublasSger(h, 2, 3, &two, x, 1, y, -2, a, 3));
  SHOW_IN(y, cublasSsymv(h, kLower, 3, &two, a, 4, x, 1, &one, y, 1));
  SHOW_IN(v, cublasDsymv(h, kUpper, 3, &point_five, b, 3, u, 2, &point_five, v, 1));
  SHOW_IN(a, cublasSsyr(h, kUpper, 3, &two, x, 1, a, 3));
  SHOW_IN(x, cublasStrmv(h, kUpper, T, kUnit, 3, a, 3, x, 2));
  SHOW_IN(x, cublasStrsv(h, kLower, N, kNonUnit, 3, a, 3, x, 1));
  SHOW_IN(u, cublasDtrsv(h, kLower, T, kUnit, 3, b, 4, u, -2));
  SHOW(cublasSgemv(h, N, 3, 2, &two, a, 2, x, 1, &one, y, 1));
  SHOW(cublasSgemv(h, N, -1, 2, &two, a, 2, x, 1, &one, y, 1));
  SHOW(cublasSgemv(h, N, 2, 2, &two, a, 2, x, 0, &one, y, 1));
  SHOW(cublasSger(h, 2, 2, &two, x, 1, y, 0, a, 2));
  SHOW(cublasSsymv(h, static_cast<cublasFillMode_t>(3), 3, &two, a, 4, x, 1, &one, y, 1));
}

void matrices() {
  const Numbers<float> a(1), b(2), c(3);
  const Numbers<double> u(1), v(2), w(3);
  const Numbers<__half> p(1), q(2), r(3);
  const Numbers<signed char> i(1), j(2);
  const Numbers<int> k(3);
  const __half small = 2;
  const int whole = 2;
  SHOW_IN(c, cublasSgemm(h, T, N, 2, 3, 4, &two, a, 5, b, 4, &three, c, 3));
  SHOW_IN(w, cublasDgemm(h, N, CUBLAS_OP_C, 3, 2, 2, &point_five, u, 3, v, 4, &point_five, w, 4));
  SHOW_IN(c, cublasSgemm(h, N, N, 2, 2, 0, &two, a, 2, b, 1, &three, c, 2));
  SHOW_IN(r, cublasHgemm(h, N, T, 2, 3, 2, &small, p, 2, q, 3, &small, r, 2));
  SHOW_IN(c, cublasSgemmEx(h, N, N, 2, 2, 3, &one, p, F16, 2, q, F16, 3, &zero, c, F32, 2));
  SHOW_IN(r, cublasGemmEx(h, N, N, 2, 2, 3, &small, p, F16, 2, q, F16, 3, &small, r, F16, 2,
                          CUBLAS_COMPUTE_16F, kAny));
  SHOW_IN(c, cublasGemmEx(h, N, N, 2, 2, 3, &two, a, F32, 2, b, F32, 3, &one, c, F32, 2,
                          CUBLAS_COMPUTE_32F_FAST_TF32, kAny));
  SHOW_IN(k, cublasGemmEx(h, T, N, 3, 3, 4, &whole, i, CUDA_R_8I, 4, j, CUDA_R_8I, 4, &whole, k,
                          CUDA_R_32I, 4, CUBLAS_COMPUTE_32I, kAny));
  SHOW(cublasGemmEx(h, N, N, 2, 2, 2, &two, a, F32, 2, q, F16, 2, &one, c, F32, 2,
                    CUBLAS_COMPUTE_32F, kAny));
  SHOW(cublasGemmEx(h, N, N, 2, 2, 2, &small, p, F16, 2, q, F16, 2, &small, c, F32, 2,
                    CUBLAS_COMPUTE_16F, kAny));
  SHOW(cublasGemmEx(h, N, N, 2, 2, 2, &two, a, F32, 2, b, F32, 2, &one, r, F16, 2,
                    CUBLAS_COMPUTE_32F, kAny));
  SHOW(cublasGemmEx(h, N, N, 2, 2, 2, &point_five, a, F32, 2, b, F32, 2, &point_five, c, F32, 2,
                    CUBLAS_COMPUTE_64F, kAny));
  SHOW_IN(c, cublasSgemmStridedBatched(h, N, T, 2, 2, 2, &one, a, 2, 4, b, 2, 0, &two, c, 2, 4, 3));
  SHOW_IN(c, cublasGemmStridedBatchedEx(h, N, N, 2, 1, 2, &one, p, F16, 2, 4, q, F16, 2, 2, &zero,
                                        c, F32, 2, 3, 2, CUBLAS_COMPUTE_32F, kAny));
  SHOW_IN(w, cublasDgemmBatched(h, N, N, 2, 2, 2, &point_five, pointers(u.data, v.data), 2,
                                pointers(v.data + 4, u.data), 2, &point_five,
                                pointers(w.data + 8, w.data), 2, 2));
  SHOW_IN(c, cublasSgeam(h, T, N, 2, 3, &two, a, 3, &three, b, 4, c, 2));
  SHOW_IN(c, cublasSgeam(h, N, T, 3, 3, &two, c, 3, &one, b, 3, c, 3));
  SHOW(cublasSgeam(h, T, N, 3, 3, &two, c, 3, &one, b, 3, c, 3));
  SHOW_IN(c, cublasSsymm(h, kLeft, kUpper, 3, 2, &two, a, 3, b, 4, &one, c, 3));
  SHOW_IN(w, cublasDsymm(h, kRight, kLower, 2, 3, &point_five, u, 4, v, 2, &point_five, w, 3));
  SHOW_IN(c, cublasSsyrk(h, kLower, N, 3, 2, &two, a, 3, &one, c, 4));
  SHOW_IN(w, cublasDsyrk(h, kUpper, T, 3, 4, &point_five, u, 4, &point_five, w, 3));
  SHOW_IN(b, cublasStrsm(h, kLeft, kUpper, N, kNonUnit, 3, 2, &two, a, 3, b, 4));
  SHOW_IN(b, cublasStrsm(h, kRight, kUpper, N, kNonUnit, 2, 3, &one, a, 3, b, 3));
  SHOW_IN(v, cublasDtrsm(h, kRight, kLower, T, kUnit, 4, 3, &point_five, u, 4, v, 4));
  SHOW_IN(c, cublasStrmm(h, kLeft, kLower, T, kNonUnit, 3, 2, &two, a, 3, b, 3, c, 4));
  SHOW_IN(b, cublasStrmm(h, kRight, kUpper, N, kUnit, 2, 3, &one, a, 4, b, 2, b, 2));
  SHOW_IN(c, cublasSdgmm(h, kLeft, 2, 3, a, 2, b, 2, c, 3));
  SHOW_IN(w, cublasDdgmm(h, kRight, 2, 3, u, 2, v, -1, w, 2));
  SHOW(cublasSgemm(h, N, N, 3, 2, 2, &two, a, 2, b, 2, &one, c, 3));
  SHOW(cublasSgemm(h, N, N, 2, 2, -2, &two, a, 2, b, 2, &one, c, 2));
  SHOW(cublasSgemm(h, N, N, 0, 2, 2, &two, a, 0, b, 2, &one, c, 0));
  SHOW(cublasSgemm(h, N, N, 0, 2, 2, &two, a, 1, b, 2, &one, c, 1));
  SHOW(cublasSgemm(h, static_cast<cublasOperation_t>(7), N, 2, 2, 2, &two, a, 2, b, 2, &one, c, 2));
  SHOW(cublasSgemmStridedBatched(h, N, N, 2, 2, 2, &one, a, 2, 4, b, 2, 0, &two, c, 2, 4, -1));
}

void helpers() {
  const Numbers<float> x(2);
  float host[12] = {9, 8, 7, 6, 5, 4};
  cudaStream_t stream, asked;
  cudaStreamCreate(&stream);
  cublasMath_t math;
  SHOW_IN(x, cublasSetVector(3, 4, host, 2, x, 3));
  SHOW_IN(x, cublasSetMatrixAsync(2, 2, 4, host, 3, x, 4, stream));
  SHOW(cublasGetVectorAsync(2, 4, x, 1, host, 5, stream));
  SHOW((cudaStreamSynchronize(stream), host[5]));
  SHOW(cublasSetVector(3, 4, host, 0, x, 1));
  SHOW(cublasSetVector(3, 0, host, 1, x, 1));
  SHOW(cublasSetVector(-1, 4, host, 1, x, 1));
  SHOW(cublasSetVector(0, 4, host, 1, x, 1));
  SHOW(cublasSetMatrix(3, 2, 4, host, 2, x, 3));
  SHOW(cublasSetVector(3, 4, host, 1, host + 4, 1));
  SHOW(cudaGetLastError());
  SHOW(cublasSetStream(h, stream));
  SHOW((cublasGetStream(h, &asked), asked == stream));
  SHOW(cublasSetMathMode(h, CUBLAS_TF32_TENSOR_OP_MATH));
  SHOW(cublasSetMathMode(h, static_cast<cublasMath_t>(9)));
  SHOW((cublasGetMathMode(h, &math), math));
  for (int code = 0; code < 18; ++code) {
    const auto status = static_cast<cublasStatus_t>(code);
    std::printf("%s: %s\n", cublasGetStatusName(status), cublasGetStatusString(status));
  }
  SHOW(cublasDestroy(h));
}

void random_numbers() {
  const Numbers<float> x(1);
  const Numbers<double> u(1);
  const Numbers<unsigned> bits(1);
  curandGenerator_t g;
  SHOW(curandCreateGenerator(&g, static_cast<curandRngType_t>(7)));
  SHOW(curandCreateGenerator(&g, CURAND_RNG_PSEUDO_DEFAULT));
  SHOW_IN(bits, curandGenerate(g, bits, 5));
  SHOW(curandSetPseudoRandomGeneratorSeed(g, 1234));
  SHOW_IN(x, curandGenerateUniform(g, x, 5));
  SHOW(curandSetGeneratorOffset(g, 4094));
  SHOW_IN(x, curandGenerateUniform(g, x, 5));
  SHOW(curandSetGeneratorOffset(g, 0));
  SHOW_IN(u, curandGenerateUniformDouble(g, u, 3));
  SHOW(curandSetGeneratorOffset(g, 0));
  SHOW_IN(x, curandGenerateNormal(g, x, 4, 10, 2));
  SHOW_IN(u, curandGenerateNormalDouble(g, u, 4, 10, 2));
  SHOW_IN(x, curandGenerateLogNormal(g, x, 4, 1, 0.5));
  SHOW(curandGenerateNormal(g, x, 3, 0, 1));
  SHOW(curandGenerateNormalDouble(g, u, 3, 0, 1));
  SHOW(curandGenerateLogNormal(g, x, 3, 0, 1));
  SHOW(curandGenerateUniform(g, x, 0));
  SHOW(curandGenerateLongLong(g, reinterpret_cast<unsigned long long*>(u.data), 2));
  SHOW(curandSetQuasiRandomGeneratorDimensions(g, 2));
  SHOW(curandSetGeneratorOrdering(g, CURAND_ORDERING_QUASI_DEFAULT));
  SHOW(curandGenerateSeeds(g));
  SHOW(curandDestroyGenerator(g));

  SHOW(curandCreateGenerator(&g, CURAND_RNG_QUASI_SOBOL32));
  SHOW(curandSetPseudoRandomGeneratorSeed(g, 1));
  SHOW(curandSetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_BEST));
  SHOW(curandSetQuasiRandomGeneratorDimensions(g, 0));
  SHOW(curandSetQuasiRandomGeneratorDimensions(g, 20001));
  SHOW(curandSetQuasiRandomGeneratorDimensions(g, 2));
  SHOW(curandGenerateUniform(g, x, 5));
  SHOW_IN(x, curandGenerateUniform(g, x, 12));
  SHOW_IN(u, curandGenerateUniformDouble(g, u, 4));
  SHOW_IN(x, curandGenerateNormal(g, x, 6, 10, 1));
  SHOW(curandCreateGenerator(&g, CURAND_RNG_QUASI_SOBOL64));
  SHOW(curandGenerate(g, bits, 2));
  SHOW(curandSetGeneratorOffset(g, 5));
  SHOW_IN(u, curandGenerateNormalDouble(g, u, 3, 10, 1));
  curandDirectionVectors32_t* directions;
  SHOW(curandGetDirectionVectors32(&directions, CURAND_DIRECTION_VECTORS_64_JOEKUO6));
  SHOW(curandGetDirectionVectors32(&directions, CURAND_DIRECTION_VECTORS_32_JOEKUO6));
  SHOW(directions[0][31] + directions[1][20]);
}

int main() {
  cublasCreate(&h);
  random_numbers();
  vectors();
  matrices_and_vectors();
  matrices();
  helpers();
  return 0;
}
