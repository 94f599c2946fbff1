// PTX as written: functions, variables and instructions, with no meaning attached.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/finding.h"

namespace gpulab::sim::ptx {

enum class Space : std::uint8_t { generic, global, shared, local, constant, param };

struct Type {
  enum Kind : std::uint8_t { bits, unsigned_int, signed_int, floating, bfloat, tf32, predicate };

  Kind kind = bits;
  std::uint8_t width = 0;  // of one element, in bits
  std::uint8_t count = 1;  // 2 for f16x2 and the like

  unsigned bytes() const { return width * count / 8U; }
  bool operator==(const Type&) const = default;
};

// The type that a modifier such as "s32" names, if it names one.
std::optional<Type> type_named(std::string_view name);

struct Operand {
  enum Kind : std::uint8_t {
    reg,      // `index` into Function::registers
    integer,  // `value`
    float32,  // `value` holds the bits
    float64,
    symbol,   // `name` plus `value`: a variable, a function or a special register such as %tid.x
    label,    // `index` into Function::instructions
    address,  // [parts[0] + value], where parts[0] is a reg, a symbol or an integer
    list,     // {a, b}, (a, b) or a|b, in `parts`
    sink,     // _
  };

  Kind kind = sink;
  bool negated = false;  // !p
  std::uint32_t index = 0;
  std::int64_t value = 0;
  std::string name;
  std::vector<Operand> parts;
};

// A place in the user's own source: inlined library code is attributed to its caller.
struct SourceLine {
  int file = 0;  // a key of Module::files
  int line = 0;
  int column = 0;

  bool operator==(const SourceLine&) const = default;
};

struct Instruction {
  std::string opcode;                  // "ld"
  std::vector<std::string> modifiers;  // "global", "v4", "f32"
  std::vector<Operand> operands;       // the destination first
  std::optional<Operand> guard;        // @p or @!p
  SourceLine source;
  std::uint32_t ptx_line = 0;  // in the PTX text, by which ptxas's line table names it
  bool is_branch_target = false;

  bool has(std::string_view modifier) const;
  std::vector<Type> types() const;  // those among the modifiers, in order
  Space space() const;              // the first among the modifiers; generic if none
  unsigned vector_length() const;   // 1 without .v2, .v4 or .v8
  std::string spelling() const;     // "ld.global.v4.f32"

  std::vector<std::uint32_t> registers_written() const;
  std::vector<std::uint32_t> registers_read() const;  // the guard too
};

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
  unsigned max_threads = 0;  // from __launch_bounds__; 0 if there is none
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

}  // namespace gpulab::sim::ptx
