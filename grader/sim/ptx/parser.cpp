#include "sim/ptx/parser.h"

#include <limits>
#include <unordered_map>

#include "sim/ptx/body_reader.h"
#include "sim/ptx/declarations.h"
#include "sim/ptx/lexer.h"
#include "sim/ptx/line_table.h"

namespace gpulab::sim::ptx {
namespace {

constexpr std::size_t kLargestText = std::size_t{64} << 20;
constexpr std::size_t kMostRegistersInModule = std::size_t{1} << 24;

class ModuleReader {
 public:
  explicit ModuleReader(std::string_view text) : lexer_(text) {}

  Module read() {
    while (lexer_.peek().kind != Token::end) read_declaration();
    lines_.resolve(module_);
    return std::move(module_);
  }

 private:
  void read_declaration() {
    const bool is_extern = lexer_.take_if(".extern");
    if (space_named(lexer_.peek().text)) {
      module_.variables.push_back(read_variable(lexer_));
      module_.variables.back().is_extern = is_extern;
      return lexer_.expect(";");
    }
    const std::string_view directive = lexer_.take().text;
    if (directive == ".entry" || directive == ".func") {
      read_function(directive == ".entry");
    } else if (directive == ".file") {
      const auto file = static_cast<int>(lexer_.take_count(std::numeric_limits<int>::max()));
      module_.files[file] = lexer_.take_string();
      while (lexer_.take_if(",")) lexer_.take();
    } else if (directive == ".version" || directive == ".target" || directive == ".address_size") {
      do {
        lexer_.take();
      } while (lexer_.take_if(","));
    } else if (directive == ".section") {
      lexer_.skip_past("}");
    } else if (directive == ".pragma") {
      lexer_.skip_past(";");
    } else if (directive != ".visible" && directive != ".weak" && directive != ".common") {
      lexer_.fail("unknown declaration `" + std::string(directive.substr(0, 40)) + "`");
    }
  }

  std::vector<Variable> read_parameters() {
    std::vector<Variable> parameters;
    if (!lexer_.take_if("(") || lexer_.take_if(")")) return parameters;
    do {
      parameters.push_back(read_variable(lexer_));
    } while (lexer_.take_if(","));
    lexer_.expect(")");
    return parameters;
  }

  void read_attributes(Function& function) {
    while (lexer_.peek().kind == Token::directive) {
      const std::string_view attribute = lexer_.take().text;
      if (attribute == ".pragma") lexer_.skip_past(";");
      Dim3 size;
      for (auto* const extent : {&size.x, &size.y, &size.z}) {
        if (lexer_.peek().kind != Token::number) break;
        *extent = lexer_.take_count(std::numeric_limits<unsigned>::max());
        lexer_.take_if(",");
      }
      if (attribute == ".maxntid" || attribute == ".reqntid") function.max_threads = size.count();
      if (attribute == ".reqnctapercluster") function.cluster_shape = size;
      if (attribute == ".maxclusterrank") function.max_cluster_blocks = size.x;
      function.needs_cluster |= attribute == ".explicitcluster";
    }
  }

  void read_function(bool is_kernel) {
    Function function{.is_kernel = is_kernel};
    function.results = read_parameters();
    function.name = lexer_.take_word();
    function.parameters = read_parameters();
    read_attributes(function);
    if (!lexer_.take_if(";")) read_body(lexer_, lines_, function);
    registers_ += function.registers.size();
    if (registers_ > kMostRegistersInModule) lexer_.fail("the module has too many registers");

    // A definition takes the place of its prototype.
    const auto [known, is_new] = positions_.emplace(function.name, module_.functions.size());
    if (is_new) {
      module_.functions.push_back(std::move(function));
    } else if (function.is_defined) {
      module_.functions[known->second] = std::move(function);
    }
  }

  Lexer lexer_;
  LineTable lines_;
  Module module_;
  std::unordered_map<std::string, std::size_t> positions_;
  std::size_t registers_ = 0;
};

}  // namespace

Module parse(std::string_view text) {
  if (text.size() > kLargestText) throw Unsupported("the PTX is larger than 64 MiB");
  return ModuleReader(text).read();
}

}  // namespace gpulab::sim::ptx
