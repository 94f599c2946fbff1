// cuBLAS's level 1: vectors. Where there are no elements, these do nothing, or give 0.
#include <cmath>
#include <numeric>

#include "sim/device/libraries/blas_call.h"

namespace gpulab::sim {
namespace {

std::size_t element_count(BlasCall& call) { return std::max(call.integer(), 0); }

// A routine of one vector takes it as empty if its stride is not positive.
Operand lone_vector(BlasCall& call, std::size_t count) {
  Operand x = call.vector(count);
  if (x.column_step <= 0) x.columns = 0;
  return x;
}

void require_one_float_type(const BlasCall& call, std::initializer_list<Number> numbers) {
  const Number first = *numbers.begin();
  const bool is_float =
      first == Number::f32 || first == Number::f64 || first == Number::f16 || first == Number::bf16;
  if (is_float && std::ranges::count(numbers, first) == std::ssize(numbers)) return;
  call.refuse(kBlasNotSupported, "its vectors and result must all have one floating-point type");
}

void blas_axpy(BlasCall& call) {
  const std::size_t n = element_count(call);
  const Scalar alpha = call.scalar();
  const Operand x = call.vector(n);
  const Operand y = call.vector(n);
  require_one_float_type(call, {x.number, y.number});
  call.issue([=](LibraryWork& work) {
    const double factor = alpha.in(work);
    if (factor == 0) return;
    const Dense terms = work.read(x);
    Dense sums = work.read(y);
    for (std::size_t i = 0; i < n; ++i) sums.values[i] += factor * terms.values[i];
    work.write(y, sums);
  });
}

void blas_scal(BlasCall& call) {
  const std::size_t n = element_count(call);
  const Scalar alpha = call.scalar();
  const Operand x = lone_vector(call, n);
  require_one_float_type(call, {x.number});
  call.issue([=](LibraryWork& work) {
    const double factor = alpha.in(work);
    Dense products = work.read(x);
    for (double& value : products.values) value *= factor;
    work.write(x, products);
  });
}

void blas_copy(BlasCall& call) {
  const std::size_t n = element_count(call);
  const Operand x = call.vector(n);
  const Operand y = call.vector(n);
  if (n != 0) call.issue([=](LibraryWork& work) { work.copy(y, x); });
}

void blas_swap(BlasCall& call) {
  const std::size_t n = element_count(call);
  const Operand x = call.vector(n);
  const Operand y = call.vector(n);
  call.issue([=](LibraryWork& work) {
    const Dense old_x = work.read(x);
    work.write(x, work.read(y));
    work.write(y, old_x);
  });
}

void blas_rot(BlasCall& call) {
  const std::size_t n = element_count(call);
  const Operand x = call.vector(n);
  const Operand y = call.vector(n);
  const Scalar cosine = call.scalar();
  const Scalar sine = call.scalar();
  call.issue([=](LibraryWork& work) {
    const double c = cosine.in(work);
    const double s = sine.in(work);
    Dense xs = work.read(x);
    Dense ys = work.read(y);
    for (std::size_t i = 0; i < n; ++i) {
      const double old_x = std::exchange(xs.values[i], c * xs.values[i] + s * ys.values[i]);
      ys.values[i] = c * ys.values[i] - s * old_x;
    }
    work.write(x, xs);
    work.write(y, ys);
  });
}

void blas_dot(BlasCall& call) {
  const std::size_t n = element_count(call);
  const Operand x = call.vector(n);
  const Operand y = call.vector(n);
  const Address result = call.pointer();
  require_one_float_type(call, {x.number, y.number, call.number()});
  call.issue_for_result(result, x.number, [=](LibraryWork& work) {
    const std::vector<double> xs = work.read(x).values;
    return std::inner_product(xs.begin(), xs.end(), work.read(y).values.begin(), 0.0);
  });
}

double sum_of_magnitudes(std::span<const double> magnitudes) {
  return std::accumulate(magnitudes.begin(), magnitudes.end(), 0.0);
}

double euclidean_length(std::span<const double> magnitudes) {
  return std::ranges::fold_left(magnitudes, 0.0,
                                [](double a, double b) { return std::hypot(a, b); });
}

// Of the first such, counted from 1.
template <class Order>
double place_of_extreme(std::span<const double> magnitudes) {
  if (magnitudes.empty()) return 0;
  return static_cast<double>(std::ranges::min_element(magnitudes, Order{}) - magnitudes.begin() +
                             1);
}

template <double (*kReduce)(std::span<const double>), bool kGivesIndex = false>
void blas_reduction(BlasCall& call) {
  const Operand x = lone_vector(call, element_count(call));
  const Address result = call.pointer();
  require_one_float_type(call, {x.number, call.number()});
  call.issue_for_result(result, kGivesIndex ? Number::i32 : x.number, [=](LibraryWork& work) {
    std::vector<double> magnitudes = work.read(x).values;
    for (double& value : magnitudes) value = std::abs(value);
    return kReduce(magnitudes);
  });
}

}  // namespace

Calls blas_vector_calls() {
  constexpr Call kLargest = blas_call<blas_reduction<place_of_extreme<std::greater<>>, true>>();
  constexpr Call kSmallest = blas_call<blas_reduction<place_of_extreme<std::less<>>, true>>();
  return {
      GPULAB_IN_BOTH_PRECISIONS("axpy", blas_axpy),
      GPULAB_IN_BOTH_PRECISIONS("scal", blas_scal),
      GPULAB_IN_BOTH_PRECISIONS("copy", blas_copy),
      GPULAB_IN_BOTH_PRECISIONS("swap", blas_swap),
      GPULAB_IN_BOTH_PRECISIONS("rot", blas_rot),
      GPULAB_IN_BOTH_PRECISIONS("dot", blas_dot),
      GPULAB_IN_BOTH_PRECISIONS("asum", blas_reduction<sum_of_magnitudes>),
      GPULAB_IN_BOTH_PRECISIONS("nrm2", blas_reduction<euclidean_length>),
      {"cublasAxpyEx", blas_call<blas_axpy>()},
      {"cublasScalEx", blas_call<blas_scal>()},
      {"cublasDotEx", blas_call<blas_dot>()},
      {"cublasNrm2Ex", blas_call<blas_reduction<euclidean_length>>()},
      {"cublasIsamax", kLargest},
      {"cublasIdamax", kLargest},
      {"cublasIsamin", kSmallest},
      {"cublasIdamin", kSmallest},
  };
}

}  // namespace gpulab::sim
