// Reads the arguments of a cuBLAS call in their order, and checks each as cuBLAS does.
#pragma once

#include <optional>

#include "sim/device/libraries/library_call.h"
#include "sim/device/libraries/library_work.h"

namespace gpulab::sim {

// Of cublasStatus_t.
enum BlasStatus : std::uint8_t {
  kBlasNotInitialized = 1,
  kBlasInvalidValue = 7,
  kBlasMappingError = 11,
  kBlasExecutionFailed = 13,
  kBlasNotSupported = 15,
};

// Alpha or beta: known at the call, or in device memory.
struct Scalar {
  double in(LibraryWork& work) const { return place ? work.read(*place).values[0] : value; }

  double value = 0;
  std::optional<Operand> place;
};

// The call's name tells its form: `cublasDgemmBatched` has doubles and arrays of pointers, and in
// one that ends in `Ex` each pointer is followed by its type.
class BlasCall {
 public:
  explicit BlasCall(LibraryCall& call);

  Address pointer() { return call_.word(); }
  int integer() { return call_.integer(); }
  // The one that the name gives, or the next argument if this form spells types out.
  Number number();
  std::size_t size(const char* name);
  std::size_t batch_count() { return batching_ != Operand::alone ? size("the batch count") : 1; }
  bool transposes() { return choice(3, "operation") != 0; }
  bool is_on_the_right() { return choice(2, "side") != 0; }
  Operand::Part triangle() { return choice(2, "fill mode") == 0 ? Operand::lower : Operand::upper; }

  // Its sizes are those that it has once it is transposed.
  Operand matrix(std::size_t rows, std::size_t columns, bool is_transposed = false);
  // Both give a column. The second refuses a stride of 0.
  Operand vector(std::size_t count);
  Operand moving_vector(std::size_t count);

  // The arguments that trmv shares with trsv, and trmm with trsm.
  struct TriangleAndMatrix {
    bool is_on_the_right;
    Scalar alpha;
    Operand triangle, matrix;
  };
  std::pair<Operand, Operand> triangle_and_vector();
  TriangleAndMatrix triangle_and_matrix();

  Scalar scalar_at(Address address, Number number) const;
  Scalar scalar();

  void issue(std::function<void(LibraryWork&)> run) const;
  // Waits for it, unless the result goes to device memory.
  void issue_for_result(Address result, Number number,
                        const std::function<double(LibraryWork&)>& compute) const;

  [[noreturn]] void refuse(BlasStatus status, const std::string& why, std::string help = {}) const {
    call_.refuse(status, why, std::move(help));
  }
  std::optional<Number> named_number() const { return named_number_; }
  bool allows_tensor_cores() const;

 private:
  int choice(int count, const char* what);
  // From a fill mode, an operation and a kind of diagonal, to be given its place later.
  Operand kind_of_triangle();
  Operand triangular(const Operand& kind, std::size_t side);
  Operand stored(std::size_t rows, std::size_t columns);

  LibraryCall& call_;
  BlasHandle handle_;
  std::optional<Number> named_number_;
  bool spells_types_;
  Operand::Batching batching_ = Operand::alone;
};

template <void (*kRoutine)(BlasCall&)>
void serve_blas_routine(LibraryCall& call) {
  BlasCall blas(call);
  kRoutine(blas);
}

template <void (*kRoutine)(BlasCall&)>
constexpr Call blas_call() {
  return library_call<serve_blas_routine<kRoutine>, kBlasExecutionFailed>();
}

// Two rows of a table of calls.
// clang-format off
#define GPULAB_IN_BOTH_PRECISIONS(name, routine) \
  {"cublasS" name, blas_call<routine>()}, {"cublasD" name, blas_call<routine>()}
// clang-format on

}  // namespace gpulab::sim
