// What a lab's GoogleTest suites use to call the student's code, which runs in another process.
//
//   TEST(Sizes, One) {
//     const int n = 1;
//     Problem problem({{"n", n}}, /*work=*/n);
//     const auto x = problem.input("x", random_values<float>(n));
//     const auto y = problem.output<float>("y", n);
//     if (!problem.call("negate", x, y, n)) return;
//     expect_equal(y, std::vector{-x[0]});   // from arrays.h
//   }
//
// Each test has a student process of its own, which lives through all of the test's calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "common/testing/explain.h"
#include "common/testing/picture.h"

namespace gpulab::suite {

// Whether this run is on a real card, where a test can afford larger sizes.
bool on_gpu();

// Randomness comes from the seed and the test's name, and student code cannot predict it.
// A whole number from `low` to `high`, both included.
int random_int(int low, int high);
// Uniform from `low` to `high`, with every bit of precision in use. Fast: meant for gigabytes.
void fill_random(std::span<float> values, double low = -1, double high = 1);
void fill_random(std::span<double> values, double low = -1, double high = 1);

template <typename T>
std::vector<T> random_values(std::size_t count, double low = -1, double high = 1) {
  std::vector<T> values(count);
  fill_random(std::span<T>(values), low, high);
  return values;
}

// The untyped part of `fill_random_ints`. The bounds are in two's complement.
void fill_random_between(std::span<std::byte> bytes, std::size_t element_bytes, std::uint64_t low,
                         std::uint64_t high);

// Uniform from `low` to `high`, both included. As fast as `fill_random`.
template <typename T>
  requires std::is_integral_v<T>
void fill_random_ints(std::span<T> values,
                      std::type_identity_t<T> low = std::numeric_limits<T>::min(),
                      std::type_identity_t<T> high = std::numeric_limits<T>::max()) {
  if (high < low) throw std::invalid_argument("a test asks for integers with `high` below `low`");
  const bool takes_digits = has_own_sizes() && low <= 1 && high >= 9;
  fill_random_between(std::as_writable_bytes(values), sizeof(T), takes_digits ? 1 : low,
                      takes_digits ? 9 : high);
}

template <typename T>
std::vector<T> random_ints(std::size_t count,
                           std::type_identity_t<T> low = std::numeric_limits<T>::min(),
                           std::type_identity_t<T> high = std::numeric_limits<T>::max()) {
  std::vector<T> values(count);
  fill_random_ints(std::span<T>(values), low, high);
  return values;
}

// The bytes of a file such as "data/graph.txt", from the lab's folder or else from the staff's.
// It must lie under data/.
std::string lab_file(const std::string& name);

// A counter, by its name in lab.toml, for the last call with buffers. Empty on a GPU.
std::optional<double> counted(const std::string& counter);

// Calls body(0) ... body(count - 1), on all the cores that the grader may use.
void on_all_cores(std::size_t count, const std::function<void(std::size_t)>& body);

// Each 4 bytes of an output hold this before a call. It is a NaN as a float and as a double.
inline constexpr std::uint32_t kUnwritten = 0x7ff7ffa5;

// Buffers are aligned, so a byte's address says which of the four it would be.
inline bool holds_unwritten(const void* start, std::size_t size) {
  const auto* bytes = static_cast<const unsigned char*>(start);
  for (std::size_t i = 0; i < size; ++i) {
    const auto place = reinterpret_cast<std::uintptr_t>(bytes + i) % sizeof kUnwritten;
    if (bytes[i] != (kUnwritten >> 8 * place & 0xff)) return false;
  }
  return true;
}

// Of an element in its buffer. An integer may also be this by right, so ask only of a wrong one.
template <typename T>
bool is_unwritten(const T& element) {
  return holds_unwritten(&element, sizeof(T));
}

// Fails the test. The message is what the student reads: say what is wrong, and where.
void fail(const std::string& message);
void fail(const std::string& message, Picture picture);

enum class Role { input, output, in_out, scratch };

// `usual` is what lab.toml's `pointers` says.
enum class Side { usual, device, host };

enum class Number { none, real, signed_whole, unsigned_whole };

template <typename T>
constexpr Number kNumberIn = std::is_floating_point_v<T> ? Number::real
                             : std::is_signed_v<T>       ? Number::signed_whole
                             : std::is_unsigned_v<T>     ? Number::unsigned_whole
                                                         : Number::none;

// The untyped part of a buffer.
struct Storage {
  std::string name;
  Role role = Role::input;
  std::span<std::byte> bytes;
  std::shared_ptr<void> owner;  // of the bytes
  // For naming and printing its elements.
  std::size_t element_bytes = 1;
  Number number = Number::none;
  std::size_t row_length = 0;
  Side side = Side::usual;

  bool holds_input() const { return role == Role::input || role == Role::in_out; }
  bool holds_output() const { return role == Role::output || role == Role::in_out; }
};

// One argument of a call. The harness converts numbers to the parameter's own type.
struct Argument {
  enum class Kind { integer, real, bytes, pointer };

  Kind kind = Kind::integer;
  std::int64_t integer = 0;  // or a pointer's offset in bytes
  double real = 0;
  std::vector<std::byte> bytes;
  std::shared_ptr<Storage> storage;
};

// What the templates below leave to the judge, so that suites compile sooner.
std::shared_ptr<Storage> make_storage(std::string name, Role role, std::span<std::byte> bytes,
                                      std::shared_ptr<void> owner, std::size_t element_bytes,
                                      Number number);
std::shared_ptr<Storage> make_blank_storage(std::string name, Role role, std::size_t count,
                                            std::size_t element_bytes, Number number);
bool expect_part_within(const std::string& name, std::size_t size, std::size_t start,
                        std::size_t count);

// An array that the student's code gets a pointer to: the same pointer at every call. Copies of a
// Buffer share the array.
template <typename T>
class Buffer {
 public:
  Buffer(std::string name, Role role, std::vector<T> values)
      : Buffer(std::move(name), role, std::make_shared<std::vector<T>>(std::move(values))) {}

  explicit Buffer(std::shared_ptr<Storage> storage)
      : values_(reinterpret_cast<T*>(storage->bytes.data()), storage->bytes.size() / sizeof(T)),
        storage_(std::move(storage)) {}

  // Where the student's code finds it. Choose before the first call.
  Buffer on_host() const { return on(Side::host); }
  Buffer on_device() const { return on(Side::device); }

  // Has reports call its elements `a[row][column]`, with rows that start this far apart.
  Buffer in_rows_of(std::size_t length) const {
    storage_->row_length = length;
    return *this;
  }

  // What the next call is given or, for outputs, what the last one left. Write to it freely.
  std::span<T> values() const { return values_; }
  T& operator[](std::size_t index) const { return values_[index]; }
  std::size_t size() const { return values_.size(); }

  const Storage& storage() const { return *storage_; }

  // Part of the array, to pass or to check. The bounds may be a student's: a part that is not there
  // fails the test, and is empty.
  Buffer slice(std::size_t start, std::size_t count) const {
    Buffer part = *this;
    const bool fits = expect_part_within(storage_->name, size(), start, count);
    part.values_ = fits ? values_.subspan(start, count) : values_.first(0);
    return part;
  }
  Buffer first(std::size_t count) const { return slice(0, count); }

  // A pointer to one of the elements, to pass in place of the buffer.
  Argument from(std::size_t index) const {
    return {
        .kind = Argument::Kind::pointer,
        .integer = reinterpret_cast<std::byte*>(values_.data() + index) - storage_->bytes.data(),
        .storage = storage_};
  }

 private:
  Buffer(std::string name, Role role, const std::shared_ptr<std::vector<T>>& owner)
      : Buffer(make_storage(std::move(name), role, std::as_writable_bytes(std::span(*owner)), owner,
                            sizeof(T), kNumberIn<T>)) {}

  Buffer on(Side side) const {
    storage_->side = side;
    return *this;
  }

  std::span<T> values_;
  std::shared_ptr<Storage> storage_;
};

struct Quantity {
  template <typename Number>
  Quantity(std::string name, Number value)
      : name(std::move(name)), value(static_cast<double>(value)) {}

  std::string name;
  double value;
};

// One set of sizes, and the calls made with them.
class Problem {
 public:
  // `sizes` appear in messages. `work` is what one call must do at the least, such as m * n * k
  // multiply-adds; the gate and the instruction budget scale with it. A limit in lab.toml can
  // divide by "work", by any of the sizes, or by a quantity given to `define`.
  //
  // Where outputs are sums, most of them have at least `terms` terms, such as k. The gate then asks
  // that kernels do more than the last few additions.
  Problem(std::vector<Quantity> sizes, double work, double terms = 0)
      : sizes_(std::move(sizes)), work_(work), terms_(terms) {}

  void define(Quantity quantity) { defined_.push_back(std::move(quantity)); }

  // The test fails if a call changes it.
  template <typename T>
  Buffer<T> input(std::string name, std::vector<T> values) const {
    return {std::move(name), Role::input, std::move(values)};
  }

  // The same, of zeros, for the test to fill. Quicker for a large one.
  template <typename T>
  Buffer<T> blank_input(std::string name, std::size_t count) const {
    return blank<T>(std::move(name), Role::input, count);
  }

  // Unset before each call: reading it is a finding, and what is not written stays `is_unwritten`.
  template <typename T>
  Buffer<T> output(std::string name, std::size_t count) const {
    return blank<T>(std::move(name), Role::output, count);
  }

  template <typename T>
  Buffer<T> in_out(std::string name, std::vector<T> values) const {
    return {std::move(name), Role::in_out, std::move(values)};
  }

  // Room for the student's code to work in. It is unset before each call, and never looked at.
  template <typename T = std::byte>
  Buffer<T> scratch(std::string name, std::size_t count) const {
    return blank<T>(std::move(name), Role::scratch, count);
  }

  // Calls an entry point with buffers, numbers and plain structs, and waits for its kernels. A
  // call with buffers is counted and timed; one without is set-up or clean-up. Returns false,
  // having failed the test, if there are no outputs to look at: after a crash, say.
  template <typename... Arguments>
  [[nodiscard]] bool call(const std::string& entry_point, const Arguments&... arguments) const {
    return call_with(entry_point, {to_argument(arguments)...}, nullptr);
  }

  // The same, for what the entry point returns: a number or a plain struct, as its header has it.
  template <typename Result, typename... Arguments>
  [[nodiscard]] std::optional<Result> call_for(const std::string& entry_point,
                                               const Arguments&... arguments) const {
    static_assert(std::is_trivially_copyable_v<Result> && !std::is_pointer_v<Result>);
    // Student code could leave a byte that is neither true nor false.
    using Stored = std::conditional_t<std::is_same_v<Result, bool>, unsigned char, Result>;
    const auto result =
        make_blank_storage("result", Role::output, 1, sizeof(Result), kNumberIn<Result>);
    if (!call_with(entry_point, {to_argument(arguments)...}, result)) return std::nullopt;
    return static_cast<Result>(Buffer<Stored>(result)[0]);
  }

  const std::vector<Quantity>& sizes() const { return sizes_; }
  const std::vector<Quantity>& defined() const { return defined_; }
  double work() const { return work_; }
  double terms() const { return terms_; }

 private:
  template <typename T>
  static Buffer<T> blank(std::string name, Role role, std::size_t count) {
    return Buffer<T>(make_blank_storage(std::move(name), role, count, sizeof(T), kNumberIn<T>));
  }

  static Argument to_argument(const Argument& argument) { return argument; }

  template <typename T>
  static Argument to_argument(const Buffer<T>& buffer) {
    return buffer.from(0);
  }

  template <typename T>
  static Argument to_argument(const T& value) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>);
    if constexpr (std::is_floating_point_v<T>) {
      return {.kind = Argument::Kind::real, .real = value};
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return {.kind = Argument::Kind::integer, .integer = static_cast<std::int64_t>(value)};
    } else {
      const auto bytes = std::as_bytes(std::span(&value, 1));
      return {.kind = Argument::Kind::bytes, .bytes = {bytes.begin(), bytes.end()}};
    }
  }

  bool call_with(const std::string& entry_point, const std::vector<Argument>& arguments,
                 const std::shared_ptr<Storage>& result) const;

  std::vector<Quantity> sizes_;
  std::vector<Quantity> defined_;
  double work_;
  double terms_;
};

}  // namespace gpulab::suite
