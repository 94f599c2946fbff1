// The work of a library call. It runs natively, in its stream's order and in double precision, and
// its pointers, bounds and inputs are checked as a kernel's are.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "sim/device/context.h"

namespace gpulab::sim {

// NVIDIA's numbers for the types of data, as in cudaDataType.
enum class Number : int {
  f32 = 0,
  f64 = 1,
  f16 = 2,
  i8 = 3,
  i32 = 10,
  u32 = 12,
  bf16 = 14,
  u64 = 25
};

std::size_t bytes_of(Number number);
double decoded(const std::byte* bytes, Number number);
std::vector<std::byte> encoded(std::span<const double> values, Number number);

// Column by column, with no gaps.
struct Dense {
  Dense(std::size_t rows, std::size_t columns)
      : rows(rows), columns(columns), values(rows * columns) {}

  double& operator[](std::size_t row, std::size_t column) { return values[column * rows + row]; }
  double operator[](std::size_t row, std::size_t column) const {
    return values[column * rows + row];
  }
  Dense transposed() const;

  std::size_t rows, columns;
  std::vector<double> values;
};

// A matrix in device memory, column by column. A vector is one row.
struct Operand {
  enum Part : std::uint8_t { whole, lower, upper };
  enum Batching : std::uint8_t { alone, strided, by_pointers };

  Operand flipped() const {
    Operand other = *this;
    other.is_transposed = !is_transposed;
    return other;
  }
  // Its rows and columns, once it is transposed.
  std::pair<std::size_t, std::size_t> shape() const {
    return is_transposed ? std::pair(columns, rows) : std::pair(rows, columns);
  }

  Address address = 0;
  Number number = Number::f32;
  // As it is stored.
  std::size_t rows = 1, columns = 1;
  std::int64_t column_step = 1;  // if negative, the first column is the last in memory
  bool is_transposed = false;
  Part part = whole;  // the rest is neither read nor written
  bool is_symmetric = false;
  bool has_unit_diagonal = false;
  Batching batching = alone;
  std::int64_t batch_step = 0;
};

// A bad operand ends the work, after its finding.
class LibraryWork {
 public:
  static Ticket issue(Context& context, Address stream, std::function<void(LibraryWork&)> run);

  Operand in_batch(Operand operand, std::size_t index);
  Dense read(const Operand& from);
  void write(const Operand& to, const Dense& values);
  // For a vector with no gaps, from its element `first` on.
  void write_bytes(const Operand& to, std::size_t first, std::span<const std::byte> bytes);
  // Unset elements stay so.
  void copy(const Operand& to, const Operand& from);
  void require_writable(const Operand& result);
  // For a result that threads write while others still read the input.
  void require_apart(const Operand& result, const Operand& input);

  // Counts a matrix product. Returns false if it is too large to work out under `--estimate`.
  bool count_product(double multiply_adds, bool uses_tensor_cores);
  void tell_progress(std::size_t done, std::size_t total) const;

 private:
  struct Abandoned {};

  LibraryWork(Context& context, std::string name, const wire::Stack& issued_at)
      : context_(&context), name_(std::move(name)), issued_at_(issued_at) {}

  Cost perform(const std::function<void(LibraryWork&)>& run, Footprint* footprint);
  Allocation& locate(const Operand& operand, AccessKind kind);
  // Calls visit(allocation, offset, index of the first element, count) for each stored stretch.
  template <class Visit>
  void for_each_stretch(const Operand& operand, AccessKind kind, Visit visit);
  void read_bytes(Allocation& from, std::size_t offset, std::span<std::byte> into);
  [[noreturn]] void abandon(Finding finding);

  Context* context_;
  std::string name_;
  wire::Stack issued_at_;
  Footprint* footprint_ = nullptr;
  std::uint64_t bytes_moved_ = 0;
  double multiply_adds_ = 0;
  double product_ms_ = 0;
};

}  // namespace gpulab::sim
