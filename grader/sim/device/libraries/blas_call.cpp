#include "sim/device/libraries/blas_call.h"

#include <fmt/core.h>

#include "sim/device/host_access.h"

namespace gpulab::sim {
namespace {

std::optional<Number> number_in_name(std::string_view name) {
  const auto is_in = [&](auto... prefixes) { return (name.starts_with(prefixes) || ...); };
  if (is_in("cublasS", "cublasIs")) return Number::f32;
  if (is_in("cublasD", "cublasId")) return Number::f64;
  return is_in("cublasH") ? std::optional(Number::f16) : std::nullopt;
}

}  // namespace

BlasCall::BlasCall(LibraryCall& call)
    : call_(call),
      handle_(call.find(call.context.libraries.blas, kBlasNotInitialized)->second),
      named_number_(number_in_name(call.context.call.name)),
      spells_types_(call.context.call.name.ends_with("Ex")) {
  const std::string& name = call.context.call.name;
  if (name.contains("Batched")) {
    batching_ = name.contains("Strided") ? Operand::strided : Operand::by_pointers;
  }
}

Number BlasCall::number() {
  if (!spells_types_) return named_number_.value_or(Number::f32);
  const auto spelt = static_cast<Number>(integer());
  bytes_of(spelt);  // which throws if we lack it
  return spelt;
}

std::size_t BlasCall::size(const char* name) {
  const int given = integer();
  if (given < 0) refuse(kBlasInvalidValue, fmt::format("{} is {}", name, given));
  return given;
}

int BlasCall::choice(int count, const char* what) {
  const int given = integer();
  if (given < 0 || given >= count)
    refuse(kBlasInvalidValue, fmt::format("{} is no {}", given, what));
  return given;
}

Operand BlasCall::stored(std::size_t rows, std::size_t columns) {
  Operand operand{.address = pointer(),
                  .number = number(),
                  .rows = rows,
                  .columns = columns,
                  .column_step = integer(),
                  .batching = batching_};
  if (batching_ == Operand::strided) operand.batch_step = static_cast<std::int64_t>(call_.word());
  return operand;
}

Operand BlasCall::matrix(std::size_t rows, std::size_t columns, bool is_transposed) {
  if (is_transposed) std::swap(rows, columns);
  const Operand operand = stored(rows, columns);
  if (std::cmp_less(operand.column_step, std::max(rows, 1UZ))) {
    refuse(kBlasInvalidValue,
           fmt::format("a matrix has {} rows, but a leading dimension of only {}", rows,
                       operand.column_step),
           "cuBLAS reads matrices column by column; for row-major ones, swap A and B");
  }
  return is_transposed ? operand.flipped() : operand;
}

Operand BlasCall::vector(std::size_t count) { return stored(1, count).flipped(); }

Operand BlasCall::moving_vector(std::size_t count) {
  const Operand operand = vector(count);
  if (operand.column_step == 0) refuse(kBlasInvalidValue, "a vector's stride is 0");
  return operand;
}

Operand BlasCall::kind_of_triangle() {
  Operand kind{.part = triangle()};
  kind.is_transposed = transposes();
  kind.has_unit_diagonal = choice(2, "kind of diagonal") != 0;
  return kind;
}

Operand BlasCall::triangular(const Operand& kind, std::size_t side) {
  Operand operand = matrix(side, side, kind.is_transposed);
  operand.part = kind.part;
  operand.has_unit_diagonal = kind.has_unit_diagonal;
  return operand;
}

std::pair<Operand, Operand> BlasCall::triangle_and_vector() {
  const Operand kind = kind_of_triangle();
  const std::size_t n = size("n");
  return {triangular(kind, n), moving_vector(n)};
}

BlasCall::TriangleAndMatrix BlasCall::triangle_and_matrix() {
  const bool is_right = is_on_the_right();
  const Operand kind = kind_of_triangle();
  const std::size_t m = size("m");
  const std::size_t n = size("n");
  return {is_right, scalar(), triangular(kind, is_right ? n : m), matrix(m, n)};
}

Scalar BlasCall::scalar_at(Address address, Number number) const {
  if (address == 0) refuse(kBlasInvalidValue, "alpha and beta are passed by their addresses");
  if (handle_.pointer_mode != 0) return {.place = Operand{address, number}};
  std::array<std::byte, sizeof(double)> bytes{};
  load_bytes(call_.context, address, std::span(bytes).first(bytes_of(number)));
  return {decoded(bytes.data(), number)};
}

Scalar BlasCall::scalar() {
  const Address address = pointer();
  return scalar_at(address, number());
}

bool BlasCall::allows_tensor_cores() const {
  constexpr int kTensorOpMath = 1;  // which CUBLAS_TF32_TENSOR_OP_MATH includes
  return (handle_.math_mode & kTensorOpMath) != 0;
}

void BlasCall::issue(std::function<void(LibraryWork&)> run) const {
  LibraryWork::issue(call_.context, handle_.stream, std::move(run));
}

void BlasCall::issue_for_result(Address result, Number number,
                                const std::function<double(LibraryWork&)>& compute) const {
  if (result == 0) refuse(kBlasMappingError, "the result's address is null");
  const auto value = std::make_shared<Dense>(1, 1);
  const bool is_on_device = handle_.pointer_mode != 0;
  const Ticket ticket = LibraryWork::issue(call_.context, handle_.stream, [=](LibraryWork& work) {
    value->values[0] = compute(work);
    if (is_on_device) work.write({result, number}, *value);
  });
  if (is_on_device) return;
  call_.context.wait(ticket);
  store_bytes(call_.context, result, encoded(value->values, number));
}

}  // namespace gpulab::sim
