// cuBLAS's matrix product and cuRAND's arrays. They run natively, in their stream's order, and
// their bounds and inputs are checked as a copy's are.
#include <fmt/core.h>

#include <cstring>
#include <numbers>
#include <random>

#include "chip/chip.h"
#include "sim/device/calls.h"
#include "sim/device/copy_checks.h"
#include "sim/device/host_access.h"
#include "sim/device/kernel_run.h"
#include "sim/device/wording.h"
#include "sim/engine/ops/float_formats.h"
#include "sim/model/transfers.h"

namespace gpulab::sim {
namespace {

using wire::Number;

std::size_t bytes_of(Number number) {
  switch (number) {
    case Number::f64:
      return sizeof(double);
    case Number::f32:
      return sizeof(float);
    case Number::f16:
    case Number::bf16:
      return sizeof(std::uint16_t);
  }
  throw lacking("products of integers or complex numbers");
}

template <class T>
T bytes_as(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

double decoded(const std::byte* bytes, Number number) {
  if (number == Number::f64) return bytes_as<double>(bytes);
  if (number == Number::f32) return bytes_as<float>(bytes);
  const auto bits = bytes_as<std::uint16_t>(bytes);
  return number == Number::f16 ? widen_half(bits) : widen_bfloat(bits);
}

void encode(double value, Number number, std::byte* into) {
  const auto put = [&](auto narrow) { std::memcpy(into, &narrow, sizeof narrow); };
  if (number == Number::f64) return put(value);
  if (number == Number::f32) return put(static_cast<float>(value));
  const auto narrow = number == Number::f16 ? narrow_float<5, 10> : narrow_float<8, 7>;
  put(static_cast<std::uint16_t>(narrow(round_to_odd(value), Rounding::nearest_even)));
}

// Numbers in device memory, as they lie: column by column.
struct Columns {
  End end;
  Extent extent;
  Number number = Number::f32;

  std::size_t rows() const { return extent.width / bytes_of(number); }
  std::size_t count() const { return extent.height; }
};

Columns checked_columns(Context& context, const wire::Product::Operand& given, std::size_t rows,
                        std::size_t columns, Role role) {
  if (given.transposition != 0) std::swap(rows, columns);
  const std::size_t bytes = bytes_of(given.number);
  if (given.leading_dimension < static_cast<std::int64_t>(rows)) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   fmt::format("a matrix has {} rows, but a leading dimension of only {}", rows,
                               given.leading_dimension),
                   "cuBLAS reads matrices column by column; for row-major ones, swap A and B");
  }
  const Extent extent{rows * bytes, columns};
  const End end =
      checked_end(context, {given.address, given.leading_dimension * bytes}, extent, role);
  if (end.allocation == nullptr) reject_host_pointer(context, end, role);
  end.allocation->element_bytes = bytes;
  if (Mapping* mapping = context.pages.find(end.allocation)) close_to_host(context, *mapping);
  return {end, extent, given.number};
}

// A library call while it runs.
struct LibraryRun {
  Context& context;
  std::string name;
  wire::Stack issued_at;

  void report_unset(const Allocation& allocation, UnsetBytes unset) const {
    for (Finding& cause : unset.causes) context.report(std::move(cause));
    if (unset.count == 0 || !unset.causes.empty()) return;
    context.report(
        {.kind = Kind::uninitialized,
         .message = fmt::format("`{}` reads {}, which nothing has set", name,
                                element_of(allocation, allocation.address + unset.first)),
         .locations = {context.lines.line_of(issued_at), allocation_line(allocation)},
         .help = "copy the data in first; the result is read too, unless beta is 0"});
  }

  // Dense, column by column.
  std::vector<double> read(const Columns& from, bool transposes) const {
    Allocation& allocation = *from.end.allocation;
    const std::size_t rows = from.rows();
    const std::size_t bytes = bytes_of(from.number);
    std::vector<double> values(rows * from.count());
    std::vector<std::byte> column(from.extent.width);
    for (std::size_t j = 0; j < from.count(); ++j) {
      const std::size_t offset = from.end.offset() + j * from.end.place.pitch;
      report_unset(allocation, context.memory.read(allocation, offset, column));
      for (std::size_t i = 0; i < rows; ++i) {
        values[transposes ? i * from.count() + j : j * rows + i] =
            decoded(&column[i * bytes], from.number);
      }
    }
    return values;
  }

  void write(const Columns& to, std::size_t offset, std::span<const double> values) const {
    const std::size_t bytes = bytes_of(to.number);
    std::vector<std::byte> encoded(values.size() * bytes);
    for (std::size_t i = 0; i < values.size(); ++i)
      encode(values[i], to.number, &encoded[i * bytes]);
    context.memory.write(*to.end.allocation, to.end.offset() + offset, encoded);
  }

  // False if cudaFreeAsync has come first.
  bool touch(const Columns& columns, AccessKind kind, Footprint* footprint) const {
    record_use(footprint, columns.end, columns.extent, kind);
    return !report_if_freed(context, columns.end, name, issued_at);
  }
};

struct Product {
  wire::Product given;
  Columns a, b, c;
  double alpha = 0, beta = 0;
};

[[gnu::optimize("O3")]] void add_multiple(std::span<double> sums, const double* column,
                                          double factor) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += column[i] * factor;
}

void multiply(const LibraryRun& run, const Product& product) {
  const std::size_t m = product.given.m;
  const std::size_t n = product.given.n;
  const std::size_t k = product.given.k;
  const auto a = run.read(product.a, product.given.a.transposition != 0);
  const auto b = run.read(product.b, product.given.b.transposition != 0);
  auto c = product.beta != 0 ? run.read(product.c, false) : std::vector<double>(m * n);
  for (double& value : c) value *= product.beta;
  constexpr std::size_t kColumnsAtOnce = 16;  // share each column of `a` while it is in the cache
  for (std::size_t first = 0; first < n; first += kColumnsAtOnce) {
    tell_progress(run.context, {run.name, first, n, 0, first == 0});
    for (std::size_t step = 0; step < k; ++step) {
      for (std::size_t j = first; j < std::min(n, first + kColumnsAtOnce); ++j) {
        add_multiple({&c[j * m], m}, &a[step * m], product.alpha * b[j * k + step]);
      }
    }
  }
  for (std::size_t j = 0; j < n; ++j) {
    run.write(product.c, j * product.c.end.place.pitch, {&c[j * m], m});
  }
}

double multiply_adds_in(const wire::Product& product) {
  return 1.0 * product.m * product.n * product.k;
}

Cost run_product(const LibraryRun& run, const Product& product, Footprint* footprint) {
  constexpr double kLargestUnderEstimate = 1 << 28;
  const double work = multiply_adds_in(product.given);
  if (!run.touch(product.a, AccessKind::load, footprint) ||
      !run.touch(product.b, AccessKind::load, footprint) ||
      !run.touch(product.c, AccessKind::store, footprint)) {
    return {};
  }
  if (run.context.options.estimate && work > kLargestUnderEstimate) {
    run.context.activity.is_sampled = true;
  } else {
    multiply(run, product);
  }
  const bool uses_tensor_cores =
      product.given.may_round_operands != 0 || bytes_of(product.a.number) < sizeof(float);
  return {
      chip().product_start_ms + work / (uses_tensor_cores ? chip().tf32_rate : chip().fp32_rate),
      Engine::compute};
}

double scalar_at(Context& context, Address address, Number number) {
  std::array<std::byte, sizeof(double)> bytes{};
  load_bytes(context, address, std::span(bytes).first(bytes_of(number)));
  return decoded(bytes.data(), number);
}

// A confined answer has no such calls to link with, but could forge them.
LibraryRun start_call(Context& context) {
  if (!context.options.has_libraries) throw lacking("NVIDIA's libraries in an answer");
  return {context, context.call.name, context.call.request.stack};
}

void on_product(Context& context, Address request) {
  const LibraryRun run = start_call(context);
  const auto given = load<wire::Product>(context, request);
  if (given.m < 0 || given.n < 0 || given.k < 0) {
    context.reject(cudaErrorInvalidValue, Severity::error, "one of m, n and k is negative");
  }
  if (given.m == 0 || given.n == 0) return;
  if (given.k == 0) throw lacking("a product with k = 0");
  const Product product{given,
                        checked_columns(context, given.a, given.m, given.k, Role::source),
                        checked_columns(context, given.b, given.k, given.n, Role::source),
                        checked_columns(context, given.c, given.m, given.n, Role::destination),
                        scalar_at(context, given.alpha, given.scalar),
                        scalar_at(context, given.beta, given.scalar)};
  context.issue(context.stream_of(given.stream), {.run = [run, product](Footprint* seen) {
                  return run_product(run, product, seen);
                }});
}

// The standard's distributions differ between libraries, and its engines do not.
void fill_randomly(const LibraryRun& run, const wire::RandomFill& fill, const Columns& to) {
  constexpr std::size_t kAtOnce = 4096;
  std::seed_seq seed{fill.seed, fill.seed >> 32, fill.draws_before};
  std::mt19937_64 engine(seed);
  const auto uniform = [&] { return static_cast<double>((engine() >> 11) + 1) * 0x1p-53; };
  const auto normal = [&] {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return fill.mean + fill.deviation * radius * std::cos(2 * std::numbers::pi * uniform());
  };
  for (std::size_t done = 0; done < fill.count; done += kAtOnce) {
    std::vector<double> values(std::min(kAtOnce, fill.count - done));
    for (double& value : values) value = fill.is_normal != 0 ? normal() : uniform();
    run.write(to, done * bytes_of(fill.number), values);
  }
}

void on_random_fill(Context& context, Address request) {
  const LibraryRun run = start_call(context);
  const auto fill = load<wire::RandomFill>(context, request);
  if (fill.count == 0) return;
  if (fill.count > INT32_MAX) throw lacking("this many random numbers at once");
  const auto count = static_cast<std::int32_t>(fill.count);
  const Columns to =
      checked_columns(context, {fill.address, fill.number, count}, count, 1, Role::destination);
  const auto work = [run, fill, to](Footprint* seen) {
    if (run.touch(to, AccessKind::store, seen)) fill_randomly(run, fill, to);
    return Cost{transfer_ms(Transfer::fill, to.extent.width), Engine::compute};
  };
  context.issue(context.stream_of(fill.stream), {.run = work});
}

}  // namespace

Calls library_calls() {
  return {
      {"cublasSgemm", device_call<on_product>()},
      {"cublasDgemm", device_call<on_product>()},
      {"cublasGemmEx", device_call<on_product>()},
      {"curandGenerateUniform", device_call<on_random_fill>()},
      {"curandGenerateUniformDouble", device_call<on_random_fill>()},
      {"curandGenerateNormal", device_call<on_random_fill>()},
      {"curandGenerateNormalDouble", device_call<on_random_fill>()},
  };
}

}  // namespace gpulab::sim
