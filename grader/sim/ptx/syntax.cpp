#include "sim/ptx/syntax.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

namespace gpulab::sim::ptx {
namespace {

void collect_registers(const Operand& operand, std::vector<std::uint32_t>& registers) {
  if (operand.kind == Operand::reg) registers.push_back(operand.index);
  for (const Operand& part : operand.parts) collect_registers(part, registers);
}

bool has_destination(const Instruction& instruction) {
  if (instruction.operands.empty() || instruction.operands[0].kind == Operand::address)
    return false;
  const std::string& opcode = instruction.opcode;
  if (opcode == "bar" || opcode == "barrier") return instruction.has("red");
  return opcode != "call" && opcode != "brx" && opcode != "nanosleep";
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

std::optional<Type> type_named(std::string_view name) {
  static constexpr auto kTypes = std::to_array<std::pair<std::string_view, Type>>({
      {"b32", {Type::bits, 32}},
      {"s32", {Type::signed_int, 32}},
      {"u32", {Type::unsigned_int, 32}},
      {"f32", {Type::floating, 32}},
      {"b64", {Type::bits, 64}},
      {"s64", {Type::signed_int, 64}},
      {"u64", {Type::unsigned_int, 64}},
      {"f64", {Type::floating, 64}},
      {"pred", {Type::predicate, 32}},
      {"b8", {Type::bits, 8}},
      {"s8", {Type::signed_int, 8}},
      {"u8", {Type::unsigned_int, 8}},
      {"b16", {Type::bits, 16}},
      {"s16", {Type::signed_int, 16}},
      {"u16", {Type::unsigned_int, 16}},
      {"f16", {Type::floating, 16}},
      {"bf16", {Type::bfloat, 16}},
      {"tf32", {Type::tf32, 32}},
      {"f16x2", {Type::floating, 16, 2}},
      {"bf16x2", {Type::bfloat, 16, 2}},
      {"s16x2", {Type::signed_int, 16, 2}},
      {"u16x2", {Type::unsigned_int, 16, 2}},
      {"b128", {Type::bits, 128}},
  });
  for (const auto& [spelling, type] : kTypes) {
    if (spelling == name) return type;
  }
  return std::nullopt;
}

bool Instruction::has(std::string_view modifier) const {
  return std::find(modifiers.begin(), modifiers.end(), modifier) != modifiers.end();
}

std::vector<Type> Instruction::types() const {
  std::vector<Type> found;
  for (const std::string& modifier : modifiers) {
    if (const auto type = type_named(modifier)) found.push_back(*type);
  }
  return found;
}

Space Instruction::space() const {
  for (const std::string& modifier : modifiers) {
    if (modifier == "global") return Space::global;
    if (modifier == "shared" || modifier == "shared::cta") return Space::shared;
    if (modifier == "local") return Space::local;
    if (modifier == "const") return Space::constant;
    if (modifier.starts_with("param")) return Space::param;
  }
  return Space::generic;
}

unsigned Instruction::vector_length() const {
  if (has("v2")) return 2;
  if (has("v4")) return 4;
  return has("v8") ? 8 : 1;
}

std::string Instruction::spelling() const {
  std::string text = opcode;
  for (const std::string& modifier : modifiers) text += "." + modifier;
  return text;
}

std::vector<std::uint32_t> Instruction::registers_written() const {
  std::vector<std::uint32_t> registers;
  if (has_destination(*this)) collect_registers(operands[0], registers);
  return registers;
}

std::vector<std::uint32_t> Instruction::registers_read() const {
  std::vector<std::uint32_t> registers;
  for (std::size_t i = has_destination(*this) ? 1 : 0; i < operands.size(); ++i) {
    collect_registers(operands[i], registers);
  }
  if (guard) collect_registers(*guard, registers);
  return registers;
}

Location Module::locate(const SourceLine& source, std::string label) const {
  const auto file = files.find(source.file);
  return {file == files.end() ? "" : file->second, source.line, source.column, std::move(label)};
}

std::string plain_name(const std::string& mangled) {
  const std::string whole = demangled(mangled);
  if (whole.empty()) return mangled.substr(0, kLongestName);
  std::string_view name = whole;
  if (name.ends_with(')')) name = name.substr(0, last_at_top_level(name, "("));
  return std::string(name.substr(last_at_top_level(name, ": ") + 1, kLongestName));
}

std::vector<std::string> parameter_types(const std::string& mangled) {
  const std::string whole = demangled(mangled);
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

}  // namespace gpulab::sim::ptx
