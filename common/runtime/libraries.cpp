// The entry points of cuBLAS and of cuRAND's host interface. The device does the work.
//
// As in calls.cpp, one definition forwards any function of integers and pointers. The words past a
// call's own arguments are whatever lies on its caller's stack, and nothing uses them.
#include <cstring>

#include "common/runtime/connection.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace gpulab::runtime {
namespace {

int call_library(const char* name, const wire::LibraryArguments& arguments) {
  return call(name, {word(&arguments)});
}

Word bits_of(double real) {
  Word bits = 0;
  std::memcpy(&bits, &real, sizeof bits);
  return bits;
}

template <class Bits>
int give_directions(const char* name, Bits** result, int set) {
  static Bits table[wire::kSobolDimensions * 8 * sizeof(Bits)];
  const int status = call_library(name, {word(table), static_cast<Word>(set)});
  if (status == 0) *result = table;
  return status;
}

struct BlasStatus {
  int code;
  const char* name;
  const char* text;
};

BlasStatus blas_status(int code) {
  constexpr BlasStatus kStatuses[] = {
      {0, "CUBLAS_STATUS_SUCCESS", "success"},
      {1, "CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"},
      {3, "CUBLAS_STATUS_ALLOC_FAILED", "the resource allocation failed"},
      {7, "CUBLAS_STATUS_INVALID_VALUE",
       "an unsupported value or parameter was passed to the function"},
      {8, "CUBLAS_STATUS_ARCH_MISMATCH",
       "the function requires an architectural feature absent from the device"},
      {11, "CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"},
      {13, "CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"},
      {14, "CUBLAS_STATUS_INTERNAL_ERROR", "an internal operation failed"},
      {15, "CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported"},
      {16, "CUBLAS_STATUS_LICENSE_ERROR", "the license check failed"},
  };
  for (const BlasStatus& status : kStatuses) {
    if (status.code == code) return status;
  }
  return {code, "unrecognized status", "unrecognized status"};
}

}  // namespace

#define FORWARD(name)                                                                              \
  int name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, \
           Word l, Word m, Word n, Word o, Word p, Word q, Word r, Word s, Word t, Word u,         \
           Word v) {                                                                               \
    return call_library(#name,                                                                     \
                        {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v});       \
  }
#define BOTH_PRECISIONS(routine) FORWARD(cublasS##routine) FORWARD(cublasD##routine)
#define SET_AND_GET(what) FORWARD(cublasSet##what) FORWARD(cublasGet##what)

#define BELL_SHAPED(name, Real)                                                            \
  int name(Word generator, Word to, Word count, Real mean, Real deviation) {               \
    return call_library(#name, {generator, to, count, bits_of(mean), bits_of(deviation)}); \
  }

extern "C" {

const char* cublasGetStatusName(int code) { return blas_status(code).name; }
const char* cublasGetStatusString(int code) { return blas_status(code).text; }

FORWARD(cublasCreate_v2)
FORWARD(cublasDestroy_v2)
FORWARD(cublasGetVersion_v2)
FORWARD(cublasSetWorkspace_v2)
SET_AND_GET(Stream_v2)
SET_AND_GET(PointerMode_v2)
SET_AND_GET(AtomicsMode)
SET_AND_GET(MathMode)
SET_AND_GET(Vector)
SET_AND_GET(VectorAsync)
SET_AND_GET(Matrix)
SET_AND_GET(MatrixAsync)

// Level 1.
BOTH_PRECISIONS(asum_v2)
BOTH_PRECISIONS(axpy_v2)
BOTH_PRECISIONS(copy_v2)
BOTH_PRECISIONS(dot_v2)
BOTH_PRECISIONS(nrm2_v2)
BOTH_PRECISIONS(rot_v2)
BOTH_PRECISIONS(scal_v2)
BOTH_PRECISIONS(swap_v2)
FORWARD(cublasIsamax_v2)
FORWARD(cublasIdamax_v2)
FORWARD(cublasIsamin_v2)
FORWARD(cublasIdamin_v2)
FORWARD(cublasAxpyEx)
FORWARD(cublasDotEx)
FORWARD(cublasNrm2Ex)
FORWARD(cublasScalEx)

// Level 2.
BOTH_PRECISIONS(gemv_v2)
BOTH_PRECISIONS(gemvBatched)
BOTH_PRECISIONS(gemvStridedBatched)
BOTH_PRECISIONS(ger_v2)
BOTH_PRECISIONS(symv_v2)
BOTH_PRECISIONS(syr_v2)
BOTH_PRECISIONS(trmv_v2)
BOTH_PRECISIONS(trsv_v2)

// Level 3.
BOTH_PRECISIONS(dgmm)
BOTH_PRECISIONS(geam)
BOTH_PRECISIONS(gemm_v2)
BOTH_PRECISIONS(gemmBatched)
BOTH_PRECISIONS(gemmStridedBatched)
BOTH_PRECISIONS(symm_v2)
BOTH_PRECISIONS(syrk_v2)
BOTH_PRECISIONS(trmm_v2)
BOTH_PRECISIONS(trsm_v2)
BOTH_PRECISIONS(trsmBatched)
FORWARD(cublasHgemm)
FORWARD(cublasHgemmBatched)
FORWARD(cublasHgemmStridedBatched)
FORWARD(cublasSgemmEx)
FORWARD(cublasGemmEx)
FORWARD(cublasGemmBatchedEx)
FORWARD(cublasGemmStridedBatchedEx)

FORWARD(curandCreateGenerator)
FORWARD(curandCreateGeneratorHost)
FORWARD(curandDestroyGenerator)
FORWARD(curandSetStream)
FORWARD(curandSetPseudoRandomGeneratorSeed)
FORWARD(curandSetGeneratorOffset)
FORWARD(curandSetGeneratorOrdering)
FORWARD(curandSetQuasiRandomGeneratorDimensions)
FORWARD(curandGenerateSeeds)
FORWARD(curandGenerate)
FORWARD(curandGenerateLongLong)
FORWARD(curandGenerateUniform)
FORWARD(curandGenerateUniformDouble)
BELL_SHAPED(curandGenerateNormal, float)
BELL_SHAPED(curandGenerateNormalDouble, double)
BELL_SHAPED(curandGenerateLogNormal, float)
BELL_SHAPED(curandGenerateLogNormalDouble, double)

int curandGetDirectionVectors32(std::uint32_t** result, int set) {
  return give_directions(__func__, result, set);
}

int curandGetDirectionVectors64(std::uint64_t** result, int set) {
  return give_directions(__func__, result, set);
}

}  // extern "C"
}  // namespace gpulab::runtime
// NOLINTEND(readability-identifier-naming)
