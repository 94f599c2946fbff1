// The routines of cuBLAS's levels 2 and 3 that are a product of two matrices, of whatever shapes.
#include "sim/device/libraries/blas_call.h"

namespace gpulab::sim {
namespace {

// c = alpha a b + beta c
struct BlasProduct {
  Scalar alpha;
  Operand a, b;
  Scalar beta;
  Operand c;
  std::size_t batch_count = 1;
  bool may_be_in_place = false;
  bool uses_tensor_cores = false;
};

[[gnu::optimize("O3")]] void add_multiple(std::span<double> sums, const double* column,
                                          double factor) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += column[i] * factor;
}

void add_product(Dense& c, double alpha, const Dense& a, const Dense& b, const LibraryWork& work) {
  constexpr std::size_t kColumnsAtOnce = 16;  // share each column of `a` while it is in the cache
  for (std::size_t first = 0; first < c.columns; first += kColumnsAtOnce) {
    work.tell_progress(first, c.columns);
    for (std::size_t step = 0; step < a.columns; ++step) {
      for (std::size_t j = first; j < std::min(c.columns, first + kColumnsAtOnce); ++j) {
        add_multiple({&c[0, j], c.rows}, &a.values[step * a.rows], alpha * b[step, j]);
      }
    }
  }
}

// What is multiplied by 0 is not read.
void run_product(LibraryWork& work, const BlasProduct& product, std::size_t index) {
  const double alpha = product.alpha.in(work);
  const double beta = product.beta.in(work);
  const Operand c = work.in_batch(product.c, index);
  work.require_writable(c);
  const auto [m, n] = c.shape();
  const std::size_t k = alpha != 0 ? product.a.shape().second : 0;
  const bool is_level_3 = n > 1 && k > 1;  // the others wait for memory
  if (is_level_3 && !work.count_product(static_cast<double>(m * n) * static_cast<double>(k),
                                        product.uses_tensor_cores)) {
    return;
  }
  Dense sums = beta != 0 ? work.read(c) : Dense(m, n);
  for (double& value : sums.values) value *= beta;
  if (k != 0) {
    const Operand a = work.in_batch(product.a, index);
    const Operand b = work.in_batch(product.b, index);
    if (!product.may_be_in_place) {
      work.require_apart(c, a);
      work.require_apart(c, b);
    }
    const Dense left = work.read(a);
    add_product(sums, alpha, left, work.read(b), work);
  }
  work.write(c, sums);
}

void issue_product(const BlasCall& call, BlasProduct product) {
  if (product.c.rows == 0 || product.c.columns == 0) return;
  product.uses_tensor_cores |= call.allows_tensor_cores() || bytes_of(product.a.number) < 4;
  call.issue([product](LibraryWork& work) {
    for (std::size_t i = 0; i < product.batch_count; ++i) run_product(work, product, i);
  });
}

Operand symmetric(Operand matrix, Operand::Part stored) {
  matrix.part = stored;
  matrix.is_symmetric = true;
  return matrix;
}

void blas_gemv(BlasCall& call) {
  const bool transposes = call.transposes();
  int rows = call.integer();
  int columns = call.integer();
  if (rows <= 0 || columns <= 0) return;
  if (transposes) std::swap(rows, columns);
  issue_product(call, {call.scalar(), call.matrix(rows, columns, transposes), call.vector(columns),
                       call.scalar(), call.moving_vector(rows), call.batch_count()});
}

void blas_symv(BlasCall& call) {
  const Operand::Part stored = call.triangle();
  const std::size_t n = call.size("n");
  issue_product(call, {call.scalar(), symmetric(call.matrix(n, n), stored), call.moving_vector(n),
                       call.scalar(), call.moving_vector(n)});
}

void blas_trmv(BlasCall& call) {
  const auto [a, x] = call.triangle_and_vector();
  issue_product(call, {.alpha = {1}, .a = a, .b = x, .c = x, .may_be_in_place = true});
}

void blas_ger(BlasCall& call) {
  const std::size_t m = call.size("m");
  const std::size_t n = call.size("n");
  issue_product(call, {call.scalar(),
                       call.moving_vector(m),
                       call.moving_vector(n).flipped(),
                       {1},
                       call.matrix(m, n)});
}

void blas_syr(BlasCall& call) {
  const Operand::Part stored = call.triangle();
  const std::size_t n = call.size("n");
  const Scalar alpha = call.scalar();
  const Operand x = call.moving_vector(n);
  issue_product(call, {alpha, x, x.flipped(), {1}, symmetric(call.matrix(n, n), stored)});
}

struct ComputeType {
  Number number;
  bool is_fast = false;
};

// From a cublasComputeType_t, which has a pedantic form after each plain one.
ComputeType compute_type_of(BlasCall& call) {
  if (const auto named = call.named_number()) return {*named};
  constexpr int kFirst = 64;
  constexpr std::array<ComputeType, 8> kTypes{{{Number::f16},
                                               {Number::f16},
                                               {Number::f32},
                                               {Number::f64},
                                               {Number::i32},
                                               {Number::f32, true},
                                               {Number::f32, true},
                                               {Number::f32, true}}};
  const unsigned pair = static_cast<unsigned>(call.integer() - kFirst) / 2;
  if (pair >= kTypes.size()) throw lacking("this compute type in cuBLAS");
  return kTypes[pair];
}

bool can_multiply(Number compute, Number inputs, Number result) {
  using enum Number;
  if (compute == i32) return inputs == i8 && result == i32;
  if (compute != f32) return inputs == compute && result == compute;
  const bool is_narrow_float = inputs == f16 || inputs == bf16;
  return result == f32 ? is_narrow_float || inputs == f32 || inputs == i8
                       : is_narrow_float && result == inputs;
}

// The last arguments tell the type of alpha and beta.
void blas_gemm(BlasCall& call) {
  const bool transposes_a = call.transposes();
  const bool transposes_b = call.transposes();
  const std::size_t m = call.size("m");
  const std::size_t n = call.size("n");
  const std::size_t k = call.size("k");
  const Address alpha = call.pointer();
  const Operand a = call.matrix(m, k, transposes_a);
  const Operand b = call.matrix(k, n, transposes_b);
  const Address beta = call.pointer();
  const Operand c = call.matrix(m, n);
  const std::size_t batch_count = call.batch_count();
  const ComputeType compute = compute_type_of(call);
  if (a.number != b.number || !can_multiply(compute.number, a.number, c.number)) {
    call.refuse(kBlasNotSupported, "cuBLAS has no product of these types",
                "give A and B one type; C has that too, or is a float under `CUBLAS_COMPUTE_32F`");
  }
  issue_product(
      call, {call.scalar_at(alpha, compute.number), a, b, call.scalar_at(beta, compute.number), c,
             batch_count, false, compute.is_fast});
}

void blas_symm(BlasCall& call) {
  const bool is_on_the_right = call.is_on_the_right();
  const Operand::Part stored = call.triangle();
  const std::size_t m = call.size("m");
  const std::size_t n = call.size("n");
  const std::size_t side = is_on_the_right ? n : m;
  BlasProduct product{call.scalar(), symmetric(call.matrix(side, side), stored), call.matrix(m, n),
                      call.scalar(), call.matrix(m, n)};
  if (is_on_the_right) std::swap(product.a, product.b);
  issue_product(call, product);
}

void blas_syrk(BlasCall& call) {
  const Operand::Part stored = call.triangle();
  const bool transposes = call.transposes();
  const std::size_t n = call.size("n");
  const std::size_t k = call.size("k");
  const Scalar alpha = call.scalar();
  const Operand a = call.matrix(n, k, transposes);
  issue_product(call, {alpha, a, a.flipped(), call.scalar(), symmetric(call.matrix(n, n), stored)});
}

void blas_trmm(BlasCall& call) {
  const auto [is_on_the_right, alpha, a, b] = call.triangle_and_matrix();
  issue_product(call, {.alpha = alpha,
                       .a = is_on_the_right ? b : a,
                       .b = is_on_the_right ? a : b,
                       .c = call.matrix(b.rows, b.columns),
                       .may_be_in_place = true});
}

}  // namespace

Calls blas_product_calls() {
  constexpr Call kGemm = blas_call<blas_gemm>();
  return {
      GPULAB_IN_BOTH_PRECISIONS("gemv", blas_gemv),
      GPULAB_IN_BOTH_PRECISIONS("gemvBatched", blas_gemv),
      GPULAB_IN_BOTH_PRECISIONS("gemvStridedBatched", blas_gemv),
      GPULAB_IN_BOTH_PRECISIONS("symv", blas_symv),
      GPULAB_IN_BOTH_PRECISIONS("trmv", blas_trmv),
      GPULAB_IN_BOTH_PRECISIONS("ger", blas_ger),
      GPULAB_IN_BOTH_PRECISIONS("syr", blas_syr),
      GPULAB_IN_BOTH_PRECISIONS("gemm", blas_gemm),
      GPULAB_IN_BOTH_PRECISIONS("gemmBatched", blas_gemm),
      GPULAB_IN_BOTH_PRECISIONS("gemmStridedBatched", blas_gemm),
      GPULAB_IN_BOTH_PRECISIONS("symm", blas_symm),
      GPULAB_IN_BOTH_PRECISIONS("syrk", blas_syrk),
      GPULAB_IN_BOTH_PRECISIONS("trmm", blas_trmm),
      {"cublasHgemm", kGemm},
      {"cublasHgemmBatched", kGemm},
      {"cublasHgemmStridedBatched", kGemm},
      {"cublasSgemmEx", kGemm},
      {"cublasGemmEx", kGemm},
      {"cublasGemmBatchedEx", kGemm},
      {"cublasGemmStridedBatchedEx", kGemm},
  };
}

}  // namespace gpulab::sim
