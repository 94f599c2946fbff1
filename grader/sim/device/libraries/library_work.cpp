#include "sim/device/libraries/library_work.h"

#include <fmt/core.h>

#include <cstring>

#include "chip/chip.h"
#include "sim/device/host_access.h"
#include "sim/device/kernel_run.h"
#include "sim/device/wording.h"
#include "sim/engine/ops/float_formats.h"
#include "sim/model/transfers.h"

namespace gpulab::sim {
namespace {

template <class T>
T bytes_as(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

void encode(double value, Number number, std::byte* into) {
  const auto put = [&](auto narrow) { std::memcpy(into, &narrow, sizeof narrow); };
  if (number == Number::f64) return put(value);
  if (number == Number::f32) return put(static_cast<float>(value));
  if (number == Number::i32) return put(static_cast<std::int32_t>(std::llround(value)));
  const auto narrow = number == Number::f16 ? narrow_float<5, 10> : narrow_float<8, 7>;
  put(static_cast<std::uint16_t>(narrow(round_to_odd(value), Rounding::nearest_even)));
}

// From the first byte to just past the last; more than any allocation if that overflows.
std::size_t reach_of(const Operand& operand) {
  const double elements = static_cast<double>(operand.columns - 1) *
                              std::abs(static_cast<double>(operand.column_step)) +
                          static_cast<double>(operand.rows);
  return static_cast<std::size_t>(std::min(elements, 0x1p52)) * bytes_of(operand.number);
}

std::size_t offset_of_column(const Operand& operand, std::size_t column) {
  const std::size_t place = operand.column_step < 0 ? operand.columns - 1 - column : column;
  return place * std::abs(operand.column_step) * bytes_of(operand.number);
}

// Gives a triangle that was read the rest of its matrix.
void complete_triangle(Dense& matrix, const Operand& operand) {
  for (std::size_t j = 0; j < matrix.columns; ++j) {
    if (operand.has_unit_diagonal) matrix[j, j] = 1;
    for (std::size_t i = 0; i < j && operand.is_symmetric; ++i) {
      matrix[i, j] = matrix[j, i] = operand.part == Operand::upper ? matrix[i, j] : matrix[j, i];
    }
  }
}

}  // namespace

std::size_t bytes_of(Number number) {
  switch (number) {
    case Number::f64:
    case Number::u64:
      return 8;
    case Number::f32:
    case Number::i32:
    case Number::u32:
      return 4;
    case Number::f16:
    case Number::bf16:
      return 2;
    case Number::i8:
      return 1;
  }
  throw lacking("complex numbers and other rare types of data in cuBLAS");
}

double decoded(const std::byte* bytes, Number number) {
  if (number == Number::f64) return bytes_as<double>(bytes);
  if (number == Number::f32) return bytes_as<float>(bytes);
  if (number == Number::i32) return bytes_as<std::int32_t>(bytes);
  if (number == Number::i8) return bytes_as<std::int8_t>(bytes);
  const auto bits = bytes_as<std::uint16_t>(bytes);
  return number == Number::f16 ? widen_half(bits) : widen_bfloat(bits);
}

std::vector<std::byte> encoded(std::span<const double> values, Number number) {
  const std::size_t each = bytes_of(number);
  std::vector<std::byte> bytes(values.size() * each);
  for (std::size_t i = 0; i < values.size(); ++i) encode(values[i], number, &bytes[i * each]);
  return bytes;
}

Dense Dense::transposed() const {
  Dense other(columns, rows);
  for (std::size_t j = 0; j < columns; ++j) {
    for (std::size_t i = 0; i < rows; ++i) other[j, i] = (*this)[i, j];
  }
  return other;
}

Ticket LibraryWork::issue(Context& context, Address stream, std::function<void(LibraryWork&)> run) {
  if (context.sticky_error != cudaSuccess) throw CallFailed(context.sticky_error);
  const Stream queue = context.stream_of(stream);
  // Like a kernel, it can reach any mapped memory through pointers that it loads.
  close_all_to_host(context);
  const LibraryWork blank(context, context.call.name, context.call.request.stack);
  return context.issue(
      queue, {.run = [blank, run = std::move(run)](
                         Footprint* seen) { return LibraryWork(blank).perform(run, seen); },
              .is_kernel = true});
}

Cost LibraryWork::perform(const std::function<void(LibraryWork&)>& run, Footprint* footprint) {
  footprint_ = footprint;
  try {
    run(*this);
  } catch (const Abandoned&) {
    return {};
  }
  // A copy reads and writes each of its bytes.
  const double memory_ms = transfer_ms(Transfer::within_device, bytes_moved_ / 2);
  const double compute_ms = product_ms_ > 0 ? chip().product_start_ms + product_ms_ : 0;
  return {std::max(memory_ms, compute_ms), Engine::compute};
}

void LibraryWork::abandon(Finding finding) {
  finding.locations.insert(finding.locations.begin(), context_->lines.line_of(issued_at_));
  finding.names.insert(finding.names.begin(), name_);
  context_->report(std::move(finding));
  context_->has_skipped_work = true;
  throw Abandoned{};
}

Allocation& LibraryWork::locate(const Operand& operand, AccessKind kind) {
  const std::string deed =
      fmt::format("`{}` {}", name_, kind == AccessKind::load ? "reads" : "writes");
  Allocation* const allocation = context_->memory.find(operand.address);
  if (allocation == nullptr) {
    if (context_->registered.find(operand.address) != nullptr) {
      throw lacking("registered host memory in cuBLAS and cuRAND",
                    context_->lines.line_of(issued_at_));
    }
    abandon({.kind = operand.address == 0 ? Kind::out_of_bounds : Kind::wrong_side,
             .message =
                 deed + (operand.address == 0 ? " a null pointer" : " host memory on the device"),
             .help = "pass memory from `cudaMalloc`; arrays of pointers need that too, and so do "
                     "scalars under `CUBLAS_POINTER_MODE_DEVICE`"});
  }
  if (allocation->freed_at) abandon(use_after_free(deed, *allocation));
  const std::size_t each = bytes_of(operand.number);
  if (!allocation->contains(operand.address, reach_of(operand))) {
    const auto first = static_cast<std::int64_t>(operand.address - allocation->address);
    const std::int64_t worst = first < 0 ? first : first + std::int64_t(reach_of(operand) - each);
    abandon({.kind = Kind::out_of_bounds,
             .message = fmt::format("{} as far as element {} of {}, which has only {}", deed,
                                    worst / std::int64_t(each), name_of(*allocation),
                                    allocation->size / each),
             .locations = {allocation_line(*allocation)},
             .help = "check the sizes and strides against the allocation; cuBLAS takes matrices "
                     "column by column",
             .names = {allocation->name}});
  }
  if (allocation->element_bytes == 0) allocation->element_bytes = each;
  return *allocation;
}

template <class Visit>
void LibraryWork::for_each_stretch(const Operand& operand, AccessKind kind, Visit visit) {
  if (operand.rows == 0 || operand.columns == 0) return;
  Allocation& allocation = locate(operand, kind);
  const std::size_t each = bytes_of(operand.number);
  ByteSet* const used =
      footprint_ != nullptr ? &footprint_->emplace_back(Touched{.kind = kind}).bytes : nullptr;
  const auto take = [&](std::size_t column, std::size_t row, std::size_t count) {
    const Address first = operand.address + offset_of_column(operand, column) + row * each;
    if (used != nullptr) used->add(first, count * each);
    bytes_moved_ += count * each;
    visit(allocation, first - allocation.address, column * operand.rows + row, count);
  };
  if (operand.part == Operand::whole && std::cmp_equal(operand.column_step, operand.rows)) {
    return take(0, 0, operand.rows * operand.columns);
  }
  const std::size_t diagonal = operand.has_unit_diagonal ? 0 : 1;
  for (std::size_t j = 0; j < operand.columns; ++j) {
    const std::size_t begin = operand.part == Operand::lower ? j + 1 - diagonal : 0;
    const std::size_t end = operand.part == Operand::upper ? j + diagonal : operand.rows;
    if (begin < end) take(j, begin, end - begin);
  }
}

void LibraryWork::read_bytes(Allocation& from, std::size_t offset, std::span<std::byte> into) {
  UnsetBytes unset = context_->memory.read(from, offset, into);
  if (unset.count == 0 || context_->options.estimate) return;
  for (Finding& cause : unset.causes) context_->report(std::move(cause));
  if (!unset.causes.empty()) return;
  abandon({.kind = Kind::uninitialized,
           .message = fmt::format("`{}` reads {}, which nothing has set", name_,
                                  element_of(from, from.address + unset.first)),
           .locations = {allocation_line(from)},
           .help = "copy the data in first; the result is read too, unless beta is 0"});
}

Operand LibraryWork::in_batch(Operand operand, std::size_t index) {
  if (operand.batching == Operand::by_pointers) {
    for_each_stretch({operand.address + index * sizeof(Address), Number::u64}, AccessKind::load,
                     [&](Allocation& allocation, std::size_t offset, std::size_t, std::size_t) {
                       read_bytes(allocation, offset,
                                  std::as_writable_bytes(std::span(&operand.address, 1)));
                     });
  } else {
    operand.address += index * operand.batch_step * bytes_of(operand.number);
  }
  return operand;
}

Dense LibraryWork::read(const Operand& from) {
  if (from.rows != 0 && from.columns != 0) locate(from, AccessKind::load);  // before room is made
  const std::size_t each = bytes_of(from.number);
  Dense matrix(from.rows, from.columns);
  std::vector<std::byte> bytes;
  for_each_stretch(
      from, AccessKind::load,
      [&](Allocation& allocation, std::size_t offset, std::size_t first, std::size_t count) {
        bytes.resize(count * each);
        read_bytes(allocation, offset, bytes);
        for (std::size_t i = 0; i < count; ++i) {
          matrix.values[first + i] = decoded(&bytes[i * each], from.number);
        }
      });
  if (from.part != Operand::whole) complete_triangle(matrix, from);
  return from.is_transposed ? matrix.transposed() : std::move(matrix);
}

void LibraryWork::write(const Operand& to, const Dense& values) {
  if (to.is_transposed) return write(to.flipped(), values.transposed());
  for_each_stretch(
      to, AccessKind::store,
      [&](Allocation& allocation, std::size_t offset, std::size_t first, std::size_t count) {
        context_->memory.write(allocation, offset,
                               encoded({&values.values[first], count}, to.number));
      });
}

void LibraryWork::write_bytes(const Operand& to, std::size_t first,
                              std::span<const std::byte> bytes) {
  require_writable(to);
  const std::size_t each = bytes_of(to.number);
  for_each_stretch({to.address + first * each, to.number, bytes.size() / each}, AccessKind::store,
                   [&](Allocation& allocation, std::size_t offset, std::size_t, std::size_t) {
                     context_->memory.write(allocation, offset, bytes);
                   });
}

void LibraryWork::copy(const Operand& to, const Operand& from) {
  Allocation& source = locate(from, AccessKind::load);
  for_each_stretch(from, AccessKind::load, [](auto&&...) {});
  const std::size_t each = bytes_of(to.number);
  for_each_stretch(
      to, AccessKind::store,
      [&](Allocation& target, std::size_t offset, std::size_t first, std::size_t count) {
        const std::size_t at_once = from.column_step == 1 ? count : 1;
        for (std::size_t i = 0; i < count; i += at_once) {
          const Address at = from.address + offset_of_column(from, first + i);
          context_->memory.copy(target, offset + i * each, source, at - source.address,
                                at_once * each);
        }
      });
}

void LibraryWork::require_writable(const Operand& result) { locate(result, AccessKind::store); }

void LibraryWork::require_apart(const Operand& result, const Operand& input) {
  if (result.address != input.address || result.rows * result.columns == 1) return;
  const Allocation& shared = locate(result, AccessKind::store);
  abandon(
      {.kind = Kind::race,
       .message = fmt::format("`{}` writes its result over its input, {}", name_, name_of(shared)),
       .notes = {"some threads would read what others have already replaced"},
       .help = "give the result an array of its own",
       .names = {shared.name}});
}

bool LibraryWork::count_product(double multiply_adds, bool uses_tensor_cores) {
  constexpr double kLargestUnderEstimate = 1 << 28;
  product_ms_ += multiply_adds / (uses_tensor_cores ? chip().tf32_rate : chip().fp32_rate);
  multiply_adds_ += multiply_adds;
  if (!context_->options.estimate || multiply_adds_ <= kLargestUnderEstimate) return true;
  context_->activity.is_sampled = true;
  return false;
}

void LibraryWork::tell_progress(std::size_t done, std::size_t total) const {
  sim::tell_progress(*context_, {name_, done, total, 0, done == 0});
}

}  // namespace gpulab::sim
