#include "sim/ir/module.h"

#include <cxxabi.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>

namespace gpulab::sim::ir {
namespace {

void collect_registers(const Operand& operand, std::vector<std::uint32_t>& registers) {
  if (operand.kind == Operand::reg) registers.push_back(operand.index);
  for (const Operand& part : operand.parts) collect_registers(part, registers);
}

bool has_destination(const Instruction& instruction) {
  return instruction.does(kResult) && !instruction.operands.empty() &&
         instruction.operands[0].kind != Operand::address;
}

// With -rdc, a `static` name follows the length of its file's id, and the id:
// "__nv_static_3_abc__Z1kv".
std::string without_file_prefix(const std::string& name) {
  constexpr std::string_view kPrefix = "__nv_static_";
  if (!name.starts_with(kPrefix)) return name;
  std::uint16_t length = 0;
  const char* end = std::from_chars(&name[kPrefix.size()], name.data() + name.size(), length).ptr;
  const std::size_t start = end - name.data() + length + 2;
  return start < name.size() ? name.substr(start) : name;
}

// The last position of `wanted` that is outside all brackets.
std::size_t last_at_top_level(std::string_view text, std::string_view wanted) {
  int depth = 0;
  std::size_t found = std::string_view::npos;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (depth == 0 && wanted.find(text[i]) != std::string_view::npos) found = i;
    if (text[i] == '(' || text[i] == '<') ++depth;
    if (text[i] == ')' || text[i] == '>') --depth;
  }
  return found;
}

constexpr std::size_t kLongestName = 256;

// Empty if it is no C++ name. A crafted one can take time and space exponential in its length.
std::string demangled(const std::string& mangled) {
  if (!mangled.starts_with("_Z") || mangled.size() > kLongestName) return {};
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : "";
}

}  // namespace

const Operand* Instruction::address() const {
  const auto found = std::ranges::find(operands, Operand::address, &Operand::kind);
  return found == operands.end() || !does(kReads | kWrites) ? nullptr : &*found;
}

std::vector<std::uint32_t> Instruction::registers_written() const {
  std::vector<std::uint32_t> registers;
  if (has_destination(*this)) collect_registers(operands[0], registers);
  return registers;
}

std::vector<std::uint32_t> Instruction::registers_read() const {
  std::vector<std::uint32_t> registers;
  const bool accumulates = opcode == Opcode::wgmma;
  for (std::size_t i = has_destination(*this) && !accumulates ? 1 : 0; i < operands.size(); ++i) {
    collect_registers(operands[i], registers);
  }
  if (guard) collect_registers(*guard, registers);
  return registers;
}

// A NaN that is only stored is written as an integer.
bool is_nan_literal(const Operand& operand, const Instruction& user) {
  const auto bits = static_cast<std::uint64_t>(operand.value);
  if (operand.kind == Operand::integer) {
    return user.opcode == Opcode::mov && (bits == kFloatNan || bits == kDoubleNan);
  }
  return (operand.kind == Operand::float32 && bits == kFloatNan) ||
         (operand.kind == Operand::float64 && bits == kDoubleNan);
}

Location Module::locate(const SourceLine& source, std::string label) const {
  const auto file = files.find(source.file);
  return {file == files.end() ? "" : file->second, source.line, source.column, std::move(label)};
}

bool is_library_header(std::string_view path) {
  const auto has = [&](std::string_view part) { return path.find(part) != std::string_view::npos; };
  return has("-linux/include/") || has("/include/c++/") || has("/usr/include/") ||
         has("/bin/../include/") || has("/bin/..//include/") || has("/include/cccl/") ||
         has("/include/cub/") || has("/include/thrust/");
}

std::string plain_name(const std::string& mangled) {
  const std::string own = without_file_prefix(mangled);
  const std::string whole = demangled(own);
  if (whole.empty()) return own.substr(0, kLongestName);
  std::string_view name = whole;
  if (name.ends_with(')')) name = name.substr(0, last_at_top_level(name, "("));
  return std::string(name.substr(last_at_top_level(name, ": ") + 1, kLongestName));
}

std::vector<std::string> parameter_types(const std::string& mangled) {
  const std::string whole = demangled(without_file_prefix(mangled));
  if (!whole.ends_with(')')) return {};
  std::string_view list = std::string_view(whole).substr(last_at_top_level(whole, "(") + 1);
  list.remove_suffix(1);
  std::vector<std::string> types;
  while (!list.empty()) {
    const std::size_t comma = last_at_top_level(list, ",");
    const bool is_first = comma == std::string_view::npos;
    types.emplace(types.begin(), list.substr(is_first ? 0 : comma + 2));
    list = list.substr(0, is_first ? 0 : comma);
  }
  return types;
}

}  // namespace gpulab::sim::ir
