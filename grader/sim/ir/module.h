// A PTX module as typed data: its functions, variables and instructions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "chip/geometry.h"
#include "finding/finding.h"
#include "sim/ir/opcode.h"

namespace gpulab::sim::ir {

// Of PTX's memory model. All but `weak` are what it calls strong.
enum class Order : std::uint8_t { weak, volatile_, relaxed, acquire, release, acq_rel };
enum class Scope : std::uint8_t { block, cluster, device, system };

struct Type {
  enum Kind : std::uint8_t {
    bits,
    unsigned_int,
    signed_int,
    floating,
    bfloat,
    tf32,
    e4m3,
    e5m2,
    predicate
  };

  Kind kind = bits;
  std::uint8_t width = 0;  // of one element, in bits
  std::uint8_t count = 1;  // 2 for f16x2 and the like

  unsigned bytes() const { return width * count / 8U; }
  bool is_integer() const { return kind == bits || kind == unsigned_int || kind == signed_int; }
  bool is_real() const { return kind == floating || kind == bfloat; }
  bool is_float8() const { return kind == e4m3 || kind == e5m2; }
  bool operator==(const Type&) const = default;
};

struct Operand {
  enum Kind : std::uint8_t {
    reg,      // `index` into Function::registers
    integer,  // `value`
    float32,  // `value` holds the bits
    float64,
    symbol,   // `name` plus `value`: a variable, a function or a special register such as %tid.x
    label,    // `index` into Function::instructions
    address,  // [parts[0] + value], where parts[0] is a reg, a symbol or an integer. The other
              // parts are what follows a comma, as in [map, {x, y}]
    list,     // {a, b}, (a, b) or a|b, in `parts`
    sink,     // _
  };

  Kind kind = sink;
  bool negated = false;  // !p
  std::uint32_t index = 0;
  std::int64_t value = 0;
  std::string name;
  std::vector<Operand> parts;

  bool is_literal() const { return kind == integer || kind == float32 || kind == float64; }
  bool operator==(const Operand&) const = default;
};

inline bool is_clock(const Operand& operand) {
  return operand.name == "%clock" || operand.name == "%clock64" || operand.name == "%globaltimer";
}

// A place in the user's own source: inlined library code is attributed to its caller.
struct SourceLine {
  int file = 0;  // a key of Module::files
  int line = 0;
  int column = 0;

  bool operator==(const SourceLine&) const = default;
};

// A call to one of the user's functions that nvcc has inlined.
struct InlinedCall {
  SourceLine at;
  std::uint32_t outer = 0;  // as `Instruction::inlined_call`
};

// Of a product on the tensor cores.
struct TileShape {
  std::uint16_t m = 0, n = 0, k = 0;
};

struct Instruction {
  Opcode opcode = Opcode::unknown;
  std::vector<Type> types;              // in the order written
  Space space = Space::generic;         // of a copy, its destination's
  Space source_space = Space::generic;  // of a copy
  Order order = Order::weak;
  Scope scope = Scope::device;
  std::optional<TileShape> tile;
  bool bypasses_l1 = false;  // .cg, .cv or .wt
  std::vector<Modifier> modifiers;
  std::vector<Operand> operands;  // the destination first
  std::optional<Operand> guard;   // @p or @!p
  std::string spelling;           // "ld.global.v4.f32", for messages only
  SourceLine source;
  std::uint32_t inlined_call = 0;  // that holds it: 1 more than its index in the function's, or 0
  std::uint32_t ptx_line = 0;      // in the PTX text, by which ptxas's line table names it
  bool is_branch_target = false;

  bool does(Effects any) const { return (facts_of(opcode).effects & any) != 0; }
  bool has(Modifier modifier) const { return std::ranges::count(modifiers, modifier) > 0; }
  bool has_type(Type type) const { return std::ranges::count(types, type) > 0; }
  bool acquires() const { return order == Order::acquire || order == Order::acq_rel; }
  bool releases() const { return order == Order::release || order == Order::acq_rel; }
  unsigned vector_length() const {
    return has(Modifier::v2) ? 2 : has(Modifier::v4) ? 4 : has(Modifier::v8) ? 8 : 1;
  }
  // The first that it accesses memory through; null if there is none.
  const Operand* address() const;

  std::vector<std::uint32_t> registers_written() const;
  std::vector<std::uint32_t> registers_read() const;  // the guard too
};

// The NaNs that nvcc leaves in place of arithmetic on an unset variable.
constexpr std::uint32_t kFloatNan = 0x7fc00000;
constexpr std::uint64_t kDoubleNan = std::uint64_t{0x7ff8} << 48;
bool is_nan_literal(const Operand& operand, const Instruction& user);

struct Variable {
  std::string name;  // unique within its function, even where PTX scopes reuse one
  Space space = Space::global;
  Type type;
  std::size_t size = 0;  // in bytes; 0 for `extern __shared__`
  std::size_t alignment = 1;
  bool is_extern = false;
  bool is_managed = false;
  // One for each element; the rest are zero. A symbol whose `index` is n > 0 stands for byte n - 1
  // of its address.
  std::vector<Operand> initializer;
};

struct Function {
  std::string name;  // mangled
  bool is_kernel = false;
  bool is_defined = false;
  std::vector<Variable> parameters;
  std::vector<Variable> results;
  std::vector<Variable> variables;  // shared, local, and the arguments of its calls
  std::vector<Type> registers;
  std::vector<Instruction> instructions;
  std::vector<InlinedCall> inlined_calls;
  unsigned max_threads = 0;           // from __launch_bounds__; 0 if there is none
  std::optional<Dim3> cluster_shape;  // in blocks, from __cluster_dims__
  unsigned max_cluster_blocks = 0;    // from __launch_bounds__; 0 if there is none
  bool needs_cluster = false;         // its code or its launch must give a cluster's shape
};

struct Module {
  std::map<int, std::string> files;
  std::vector<Variable> variables;
  std::vector<Function> functions;

  Location locate(const SourceLine& source, std::string label = {}) const;
};

// The toolkit's and the C++ library's headers, as NVIDIA, Debian and conda lay them out.
bool is_library_header(std::string_view path);

// The name as the user wrote it, without scopes or parameters: "tiled<float, 16>", "tile".
std::string plain_name(const std::string& mangled);

// A function's, as C++ spells them: "float const*", "int". Empty if the name does not say.
std::vector<std::string> parameter_types(const std::string& mangled);

}  // namespace gpulab::sim::ir
