// The parts of cuBLAS and cuRAND that learners check their own kernels with: the matrix product,
// and arrays of random numbers. The device does the work.
#include "common/runtime/connection.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace gpulab::runtime {
namespace {

using wire::Number;

constexpr int kBlasNotInitialized = 1;
constexpr int kBlasInvalidValue = 7;
constexpr int kRandLaunchFailure = 201;
constexpr int kTf32MathMode = 3;

// cublasComputeType_t has a run of numbers for each type.
constexpr int kComputeF32 = 68;
constexpr int kComputeF64 = 70;
constexpr int kComputeFastF32 = 74;

struct Blas {
  Word stream = 0;
  int math_mode = 0;
};

struct Generator {
  Word stream = 0;
  Word seed = 0;
  Word draws = 0;
};

int multiply(const char* name, const Blas* blas, wire::Product product) {
  if (blas == nullptr) return kBlasNotInitialized;
  product.stream = blas->stream;
  if (blas->math_mode == kTf32MathMode) product.may_round_operands = 1;
  return call(name, {word(&product)}) == 0 ? 0 : kBlasInvalidValue;
}

int copy_columns(Word to, int to_stride, Word from, int from_stride, int rows, int columns,
                 int element_bytes) {
  constexpr Word kInferDirection = 4;
  const auto bytes = [&](int elements) { return static_cast<Word>(elements) * element_bytes; };
  const int status =
      call("cudaMemcpy2D", {to, bytes(to_stride), from, bytes(from_stride), bytes(rows),
                            static_cast<Word>(columns), kInferDirection});
  return status == 0 ? 0 : kBlasInvalidValue;
}

int generate(const char* name, Generator* generator, wire::RandomFill fill) {
  fill.seed = generator->seed;
  fill.draws_before = generator->draws++;
  fill.stream = generator->stream;
  return call(name, {word(&fill)}) == 0 ? 0 : kRandLaunchFailure;
}

template <class Handle>
int create(Handle** handle) {
  *handle = new Handle;
  return 0;
}

template <class Handle>
int destroy(const Handle* handle) {
  delete handle;
  return 0;
}

template <class T>
int set(T& setting, T value) {
  setting = value;
  return 0;
}

}  // namespace

#define PRODUCT(name, number)                                                                  \
  int name##_v2(const Blas* blas, int a_op, int b_op, int m, int n, int k, Word alpha, Word a, \
                int lda, Word b, int ldb, Word beta, Word c, int ldc) {                        \
    return multiply(#name, blas,                                                               \
                    {m,                                                                        \
                     n,                                                                        \
                     k,                                                                        \
                     {a, number, lda, a_op},                                                   \
                     {b, number, ldb, b_op},                                                   \
                     {c, number, ldc},                                                         \
                     alpha,                                                                    \
                     beta,                                                                     \
                     number});                                                                 \
  }

#define COPIES(matrix, vector)                                                               \
  int matrix(int rows, int columns, int bytes, Word from, int from_ld, Word to, int to_ld) { \
    return copy_columns(to, to_ld, from, from_ld, rows, columns, bytes);                     \
  }                                                                                          \
  int vector(int count, int bytes, Word from, int from_step, Word to, int to_step) {         \
    return copy_columns(to, to_step, from, from_step, 1, count, bytes);                      \
  }

#define DISTRIBUTIONS(suffix, Real, number)                                              \
  int curandGenerateUniform##suffix(Generator* generator, Word to, Word count) {         \
    return generate(__func__, generator, {to, count, number});                           \
  }                                                                                      \
  int curandGenerateNormal##suffix(Generator* generator, Word to, Word count, Real mean, \
                                   Real deviation) {                                     \
    return generate(__func__, generator, {to, count, number, 1, mean, deviation});       \
  }

extern "C" {

int cublasCreate_v2(Blas** blas) { return create(blas); }
int cublasDestroy_v2(Blas* blas) { return destroy(blas); }
int cublasSetStream_v2(Blas* blas, Word stream) { return set(blas->stream, stream); }
int cublasSetMathMode(Blas* blas, int mode) { return set(blas->math_mode, mode); }
int cublasGetMathMode(const Blas* blas, int* mode) { return set(*mode, blas->math_mode); }

COPIES(cublasSetMatrix, cublasSetVector)
COPIES(cublasGetMatrix, cublasGetVector)
PRODUCT(cublasSgemm, Number::f32)
PRODUCT(cublasDgemm, Number::f64)

int cublasGemmEx(const Blas* blas, int a_op, int b_op, int m, int n, int k, Word alpha, Word a,
                 Number a_number, int lda, Word b, Number b_number, int ldb, Word beta, Word c,
                 Number c_number, int ldc, int compute) {
  Number scalar = compute < kComputeF32 ? Number::f16 : Number::f32;
  if (compute >= kComputeF64 && compute < kComputeFastF32) scalar = Number::f64;
  return multiply(__func__, blas,
                  {m,
                   n,
                   k,
                   {a, a_number, lda, a_op},
                   {b, b_number, ldb, b_op},
                   {c, c_number, ldc},
                   alpha,
                   beta,
                   scalar,
                   compute >= kComputeFastF32 ? 1 : 0});
}

int curandCreateGenerator(Generator** generator) { return create(generator); }
int curandDestroyGenerator(Generator* generator) { return destroy(generator); }
int curandSetStream(Generator* generator, Word stream) { return set(generator->stream, stream); }

int curandSetPseudoRandomGeneratorSeed(Generator* generator, Word seed) {
  return set(*generator, {generator->stream, seed});
}

DISTRIBUTIONS(, float, Number::f32)
DISTRIBUTIONS(Double, double, Number::f64)

}  // extern "C"
}  // namespace gpulab::runtime
// NOLINTEND(readability-identifier-naming)
