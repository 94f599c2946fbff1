#include "sim/ptx/declarations.h"

#include <algorithm>
#include <bit>

#include "sim/ptx/expression.h"
#include "sim/ptx/mnemonic.h"

namespace gpulab::sim::ptx {
namespace {

constexpr std::uint64_t kLargestVariable = std::uint64_t{1} << 36;
constexpr std::uint64_t kLargestAlignment = 4096;

Operand read_address_constant(Lexer& lexer) {
  const bool generic = lexer.take_if("generic");
  if (generic) lexer.expect("(");
  Operand symbol{.kind = Operand::symbol, .name = std::string(lexer.take_word())};
  if (generic) lexer.expect(")");
  symbol.value = read_displacement(lexer);
  return symbol;
}

Operand read_whole_element(Lexer& lexer) {
  return lexer.peek().kind == Token::word ? read_address_constant(lexer) : read_expression(lexer);
}

Operand read_element(Lexer& lexer) {
  Operand element = read_whole_element(lexer);
  if (!lexer.take_if("(")) return element;
  // That was a mask: 0xFF00(name) is one byte of an address.
  const int byte = std::countr_zero(static_cast<std::uint64_t>(element.value)) / 8 % 8;
  element = read_whole_element(lexer);
  lexer.expect(")");
  if (element.kind == Operand::symbol) {
    element.index = 1 + byte;
  } else {
    element.value = element.value >> 8 * byte & 0xff;
  }
  return element;
}

std::vector<Operand> read_initializer(Lexer& lexer) {
  std::vector<Operand> elements;
  std::size_t depth = 0;
  do {
    while (lexer.take_if("{")) ++depth;
    if (lexer.peek().text != "}") elements.push_back(read_element(lexer));
    while (depth > 0 && lexer.take_if("}")) --depth;
  } while (depth > 0 && lexer.take_if(","));
  if (depth > 0) lexer.fail("expected `}`");
  return elements;
}

void read_qualifiers(Lexer& lexer, Variable& variable) {
  unsigned vector_length = 1;
  bool describes_pointee = false;  // after .ptr
  while (lexer.peek().kind == Token::directive) {
    const std::string_view qualifier = lexer.take().text.substr(1);
    if (qualifier == "align") {
      const std::uint64_t alignment = lexer.take_count(kLargestAlignment);
      if (!std::has_single_bit(alignment)) lexer.fail("an alignment is not a power of two");
      if (!describes_pointee) variable.alignment = alignment;
    } else if (qualifier == "attribute") {
      lexer.expect("(");
      variable.is_managed = lexer.take_if(".managed");
      lexer.skip_past(")");
    } else if (qualifier == "v2" || qualifier == "v4") {
      vector_length = qualifier[1] - '0';
    } else if (const auto type = type_named(qualifier)) {
      variable.type = *type;
    } else if (qualifier == "ptr") {
      describes_pointee = true;
    } else if (!describes_pointee) {
      lexer.fail("unknown kind of variable `." + std::string(qualifier) + "`");
    }
  }
  variable.size = std::size_t{variable.type.bytes()} * vector_length;
  if (variable.size == 0) lexer.fail("a variable has no type");
  variable.alignment = std::max(variable.alignment, variable.size);
}

}  // namespace

std::optional<Space> space_named(std::string_view directive) {
  if (directive == ".global") return Space::global;
  if (directive == ".shared") return Space::shared;
  if (directive == ".local") return Space::local;
  if (directive == ".const") return Space::constant;
  if (directive == ".param") return Space::param;
  return std::nullopt;
}

Variable read_variable(Lexer& lexer) {
  const auto space = space_named(lexer.take().text);
  if (!space) lexer.fail("expected a state space");
  Variable variable{.space = *space};
  read_qualifiers(lexer, variable);
  variable.name = lexer.take_word();
  while (lexer.take_if("[")) {
    const std::uint64_t most = kLargestVariable / std::max<std::size_t>(variable.size, 1);
    variable.size *= lexer.peek().text == "]" ? 0 : lexer.take_count(most);
    lexer.expect("]");
  }
  if (lexer.take_if("=")) variable.initializer = read_initializer(lexer);
  variable.size = std::max(variable.size, variable.initializer.size() * variable.type.bytes());
  return variable;
}

std::int64_t read_displacement(Lexer& lexer) {
  return lexer.take_if("+") || lexer.peek().text == "-" ? read_expression(lexer).value : 0;
}

}  // namespace gpulab::sim::ptx
