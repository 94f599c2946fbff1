// The routines of cuBLAS's levels 2 and 3 that are no product: triangular systems, sums and
// scaling.
#include "sim/device/libraries/blas_call.h"

namespace gpulab::sim {
namespace {

// Replaces b by the x for which a x = alpha b.
void solve_triangular(LibraryWork& work, const Operand& a, const Operand& b, double alpha) {
  work.require_writable(b);
  const auto [n, systems] = b.shape();
  if (alpha == 0) return work.write(b, Dense(n, systems));
  const double multiply_adds = static_cast<double>(n * n) * static_cast<double>(systems) / 2;
  if (systems > 1 && !work.count_product(multiply_adds, false)) return;
  const Dense triangle = work.read(a);
  Dense x = work.read(b);
  for (double& value : x.values) value *= alpha;
  const bool is_lower = (a.part == Operand::lower) != a.is_transposed;
  for (std::size_t j = 0; j < systems; ++j) {
    work.tell_progress(j, systems);
    for (std::size_t step = 0; step < n; ++step) {
      const std::size_t pivot = is_lower ? step : n - 1 - step;
      const double solved = x[pivot, j] /= triangle[pivot, pivot];
      for (std::size_t i = is_lower ? pivot + 1 : 0; i < (is_lower ? n : pivot); ++i) {
        x[i, j] -= triangle[i, pivot] * solved;
      }
    }
  }
  work.write(b, x);
}

void blas_trsv(BlasCall& call) {
  const auto [a, x] = call.triangle_and_vector();
  if (a.rows != 0) call.issue([=](LibraryWork& work) { solve_triangular(work, a, x, 1); });
}

// x a = b is the same system as a' x' = b'.
void blas_trsm(BlasCall& call) {
  const auto [is_on_the_right, alpha, a, b] = call.triangle_and_matrix();
  const std::size_t batch_count = call.batch_count();
  if (b.rows == 0 || b.columns == 0) return;
  call.issue([=](LibraryWork& work) {
    for (std::size_t i = 0; i < batch_count; ++i) {
      const Operand triangle = work.in_batch(is_on_the_right ? a.flipped() : a, i);
      const Operand sides = work.in_batch(is_on_the_right ? b.flipped() : b, i);
      solve_triangular(work, triangle, sides, alpha.in(work));
    }
  });
}

void blas_geam(BlasCall& call) {
  struct Term {
    Scalar factor;
    Operand matrix;
  };
  const bool transposes_a = call.transposes();
  const bool transposes_b = call.transposes();
  const std::size_t m = call.size("m");
  const std::size_t n = call.size("n");
  const std::array<Term, 2> terms{{{call.scalar(), call.matrix(m, n, transposes_a)},
                                   {call.scalar(), call.matrix(m, n, transposes_b)}}};
  const Operand c = call.matrix(m, n);
  if (m == 0 || n == 0) return;
  for (const auto& [factor, matrix] : terms) {
    const bool is_read = factor.place || factor.value != 0;
    if (is_read && matrix.address == c.address &&
        (matrix.is_transposed || matrix.column_step != c.column_step)) {
      call.refuse(kBlasInvalidValue, "it cannot rearrange a matrix in place",
                  "give the result an array of its own");
    }
  }
  call.issue([=](LibraryWork& work) {
    work.require_writable(c);
    Dense sums(m, n);
    for (const Term& term : terms) {
      const double factor = term.factor.in(work);
      if (factor == 0) continue;
      const Dense matrix = work.read(term.matrix);
      for (std::size_t i = 0; i < m * n; ++i) sums.values[i] += factor * matrix.values[i];
    }
    work.write(c, sums);
  });
}

void blas_dgmm(BlasCall& call) {
  const bool scales_columns = call.is_on_the_right();
  const std::size_t m = call.size("m");
  const std::size_t n = call.size("n");
  const Operand a = call.matrix(m, n);
  const Operand x = call.vector(scales_columns ? n : m);
  const Operand c = call.matrix(m, n);
  if (m == 0 || n == 0) return;
  call.issue([=](LibraryWork& work) {
    Dense scaled = work.read(a);
    const Dense factors = work.read(x);
    for (std::size_t j = 0; j < n; ++j) {
      for (std::size_t i = 0; i < m; ++i) scaled[i, j] *= factors.values[scales_columns ? j : i];
    }
    work.write(c, scaled);
  });
}

}  // namespace

Calls blas_matrix_calls() {
  return {
      GPULAB_IN_BOTH_PRECISIONS("trsv", blas_trsv),
      GPULAB_IN_BOTH_PRECISIONS("trsm", blas_trsm),
      GPULAB_IN_BOTH_PRECISIONS("trsmBatched", blas_trsm),
      GPULAB_IN_BOTH_PRECISIONS("geam", blas_geam),
      GPULAB_IN_BOTH_PRECISIONS("dgmm", blas_dgmm),
  };
}

}  // namespace gpulab::sim
