#include "sim/ptx/body_reader.h"

#include <charconv>
#include <limits>
#include <unordered_map>

#include "sim/ptx/declarations.h"
#include "sim/ptx/expression.h"
#include "sim/ptx/mnemonic.h"

namespace gpulab::sim::ptx {
namespace {

constexpr std::size_t kDeepestScope = 64;
constexpr std::size_t kMostRegisters = std::size_t{1} << 20;

struct NameScope {
  struct Registers {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  std::unordered_map<std::string_view, std::uint32_t> registers;
  std::unordered_map<std::string_view, Registers> numbered_registers;  // %r<9>
  std::unordered_map<std::string, std::string> variables;              // to their unique names
  std::unordered_map<std::string_view, std::uint32_t> labels;
  std::unordered_map<std::string_view, Operand> branch_tables;
  std::size_t first_instruction = 0;

  std::optional<std::uint32_t> find_register(std::string_view name) const {
    if (const auto found = registers.find(name); found != registers.end()) return found->second;
    const std::size_t stem = name.find_last_not_of("0123456789") + 1;
    const auto family = numbered_registers.find(name.substr(0, stem));
    std::uint32_t number = kMostRegisters;
    std::from_chars(name.data() + stem, name.data() + name.size(), number);
    if (family == numbered_registers.end() || number >= family->second.count) return std::nullopt;
    return family->second.first + number;
  }

  void resolve_labels(Operand& operand) const {
    for (Operand& part : operand.parts) resolve_labels(part);
    if (operand.kind != Operand::symbol) return;
    if (const auto found = labels.find(operand.name); found != labels.end()) {
      operand = {.kind = Operand::label, .index = found->second};
    }
  }
};

class BodyReader {
 public:
  BodyReader(Lexer& lexer, LineTable& lines, Function& function)
      : lexer_(lexer), lines_(lines), function_(function) {}

  void read() {
    lines_.start_function();
    lexer_.expect("{");
    open_scope();
    while (!scopes_.empty()) read_statement();
    // Gives a label at the very end something to name.
    function_.instructions.push_back(
        {.opcode = Opcode::ret, .spelling = "ret", .source = lines_.placeholder()});
    for (const std::uint32_t target : targets_) {
      function_.instructions[target].is_branch_target = true;
    }
  }

 private:
  void read_statement() {
    if (lexer_.take_if("{")) {
      open_scope();
    } else if (lexer_.take_if("}")) {
      close_scope();
    } else if (lexer_.take_if(".loc")) {
      read_location();
    } else if (lexer_.take_if(".reg")) {
      read_registers();
    } else if (lexer_.take_if(".pragma")) {
      lexer_.skip_past(";");
    } else if (space_named(lexer_.peek().text)) {
      declare(read_variable(lexer_));
      lexer_.expect(";");
    } else if (!lexer_.take_if(";")) {
      read_label_or_instruction();
    }
  }

  void open_scope() {
    if (scopes_.size() == kDeepestScope) lexer_.fail("braces are nested too deeply");
    scopes_.push_back({.first_instruction = function_.instructions.size()});
  }

  void close_scope() {
    const NameScope& scope = scopes_.back();
    for (std::size_t i = scope.first_instruction; i < function_.instructions.size(); ++i) {
      for (Operand& operand : function_.instructions[i].operands) scope.resolve_labels(operand);
    }
    scopes_.pop_back();
  }

  SourceLine read_position() {
    const auto number = [&] {
      return static_cast<int>(lexer_.take_count(std::numeric_limits<int>::max()));
    };
    return {number(), number(), number()};
  }

  void read_location() {
    const SourceLine at = read_position();
    std::optional<SourceLine> inlined_at;
    if (lexer_.take_if(",")) {
      lexer_.skip_past("inlined_at");
      inlined_at = read_position();
    }
    lines_.add(at, inlined_at);
  }

  void read_registers() {
    const auto type = type_named(lexer_.take().text.substr(1));
    if (!type) lexer_.fail("unknown type of register");
    do {
      const std::string_view name = lexer_.take_word();
      const auto first = static_cast<std::uint32_t>(function_.registers.size());
      std::uint32_t count = 1;
      if (lexer_.take_if("<")) {
        count = lexer_.take_count(kMostRegisters);
        lexer_.expect(">");
        scopes_.back().numbered_registers[name] = {first, count};
      } else {
        scopes_.back().registers[name] = first;
      }
      if (first + count > kMostRegisters) lexer_.fail("a function has too many registers");
      function_.registers.resize(first + count, *type);
    } while (lexer_.take_if(","));
    lexer_.expect(";");
  }

  void declare(Variable variable) {
    std::string& unique = scopes_.back().variables[variable.name];
    if (scopes_.size() > 1) variable.name += "#" + std::to_string(function_.variables.size());
    unique = variable.name;
    function_.variables.push_back(std::move(variable));
  }

  void read_label_or_instruction() {
    Instruction instruction{.source = lines_.placeholder(), .ptx_line = lexer_.line()};
    if (lexer_.take_if("@")) instruction.guard = read_term();
    const std::string_view word = lexer_.take_word();
    if (lexer_.take_if(":")) return read_label(word);

    instruction.spelling = word;
    while (lexer_.peek().kind == Token::directive) instruction.spelling += lexer_.take().text;
    read_mnemonic(instruction);
    if (lexer_.peek().text != ";") {
      do {
        instruction.operands.push_back(read_operand(instruction.opcode));
      } while (lexer_.take_if(","));
    }
    lexer_.expect(";");
    function_.instructions.push_back(std::move(instruction));
  }

  void read_label(std::string_view name) {
    if (lexer_.take_if(".branchtargets")) {
      scopes_.back().branch_tables[name] = read_list(";");
    } else if (lexer_.take_if(".callprototype") || lexer_.take_if(".calltargets")) {
      lexer_.skip_past(";");
    } else {
      targets_.push_back(function_.instructions.size());
      scopes_.back().labels[name] = targets_.back();
    }
  }

  Operand read_operand(Opcode opcode) {
    if (lexer_.take_if("{")) {
      Operand list = read_list("}");
      if (lexer_.take_if("|")) list.parts.push_back(read_term());  // whether a texel is resident
      return list;
    }
    if (opcode == Opcode::call && lexer_.take_if("(")) return read_list(")");
    if (lexer_.take_if("[")) return read_address();
    const auto& tables = scopes_.back().branch_tables;
    if (const auto table = tables.find(lexer_.peek().text); table != tables.end()) {
      lexer_.take();
      return table->second;
    }
    Operand term = read_term();
    if (lexer_.take_if("|")) return {.kind = Operand::list, .parts = {term, read_term()}};
    if (term.kind == Operand::symbol) term.value = read_displacement(lexer_);
    return term;
  }

  Operand read_list(std::string_view closer) {
    Operand list{.kind = Operand::list};
    if (lexer_.take_if(closer)) return list;
    do {
      list.parts.push_back(read_term());
    } while (lexer_.take_if(","));
    lexer_.expect(closer);
    return list;
  }

  Operand read_address() {
    Operand address{.kind = Operand::address, .parts = {read_term()}};
    address.value = read_displacement(lexer_);
    while (lexer_.take_if(",")) {
      address.parts.push_back(lexer_.take_if("{") ? read_list("}") : read_term());
    }
    lexer_.skip_past("]");
    return address;
  }

  Operand read_term() {
    const bool negated = lexer_.peek().text == "!" && lexer_.peek_further().kind == Token::word;
    if (negated) lexer_.take();
    if (lexer_.peek().kind != Token::word) return read_expression(lexer_);
    const std::string_view name = lexer_.take_word();
    if (name == "_") return {};
    Operand term = look_up(name);
    term.negated = negated;
    if (lexer_.peek().kind == Token::directive) {  // %tid.x, or a byte of a register
      term = {.kind = Operand::symbol, .name = std::string(name) += lexer_.take().text};
    }
    return term;
  }

  Operand look_up(std::string_view name) const {
    for (std::size_t depth = scopes_.size(); depth-- > 0;) {
      const auto* const scope = &scopes_[depth];
      if (const auto index = scope->find_register(name)) {
        return {.kind = Operand::reg, .index = *index};
      }
      if (const auto found = scope->variables.find(std::string(name));
          found != scope->variables.end()) {
        return {.kind = Operand::symbol, .name = found->second};
      }
    }
    return {.kind = Operand::symbol, .name = std::string(name)};
  }

  Lexer& lexer_;
  LineTable& lines_;
  Function& function_;
  std::vector<NameScope> scopes_;
  std::vector<std::uint32_t> targets_;
};

}  // namespace

void read_body(Lexer& lexer, LineTable& lines, Function& function) {
  BodyReader(lexer, lines, function).read();
  function.is_defined = true;
}

}  // namespace gpulab::sim::ptx
