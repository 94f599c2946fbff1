#include "report/expression.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "support/text.h"

namespace gpulab::report {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

// A name with its subscripts and arguments: `tile[y][x]`, `cudaFree(p)`, `sum`.
struct Term {
  Span span;
  std::string_view name;
  bool is_subscripted = false;
  bool is_read = true;
  bool is_written = false;
};

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// The line with spaces in place of its comments and of what its string literals hold.
std::string code_only(std::string_view line) {
  std::string code(line);
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::string_view rest = line.substr(i);
    if (rest.starts_with("//") || rest.starts_with("/*")) {
      const std::size_t close = rest[1] == '*' ? rest.find("*/", 2) : kNowhere;
      const std::size_t length = close == kNowhere ? rest.size() : close + 2;
      code.replace(i, length, length, ' ');
      i += length - 1;
    } else if (rest[0] == '"') {
      for (++i; i < line.size() && line[i] != '"'; ++i) {
        if (line[i] == '\\' && i + 1 < line.size()) code[i++] = ' ';
        code[i] = ' ';
      }
    }
  }
  return code;
}

// Just past the bracket that closes the one at `open`, or the end of the line.
std::size_t past_brackets(std::string_view code, std::size_t open) {
  int depth = 0;
  for (std::size_t i = open; i < code.size(); ++i) {
    if (code[i] == '(' || code[i] == '[') ++depth;
    if ((code[i] == ')' || code[i] == ']') && --depth == 0) return i + 1;
  }
  return code.find_last_not_of(" \t") + 1;
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return text.starts_with(start); });
}

Term term_at(std::string_view code, std::size_t begin) {
  std::size_t end = begin;
  while (end < code.size() && is_name_character(code[end])) ++end;
  Term term{.name = code.substr(begin, end - begin), .is_subscripted = code.substr(end, 1) == "["};
  if (const std::size_t close = code.find(">>>", end);
      code.substr(end, 3) == "<<<" && close != kNowhere) {
    end = close + 3;
  }
  while (end < code.size() && (code[end] == '[' || code[end] == '('))
    end = past_brackets(code, end);
  term.span = {begin, end};

  const std::string_view before = trim(code.substr(0, begin));
  const std::string_view after = trim(code.substr(end));
  const bool is_assigned = after.starts_with('=') && !after.starts_with("==");
  const bool is_updated =
      starts_with_any(after, {"+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=", "++", "--"}) ||
      before.ends_with("++") || before.ends_with("--");
  // What happens to a member, or through an address, is not seen here.
  const bool is_unclear =
      after.starts_with('.') || (before.ends_with('&') && !before.ends_with("&&"));
  term.is_read = !is_assigned;
  term.is_written = is_assigned || is_updated || is_unclear;
  return term;
}

// From `begin` to the semicolon that ends the statement there, or to the end of the line.
Span statement_at(std::string_view code, std::size_t begin, bool to_end_of_line) {
  std::size_t end = begin;
  while (end < code.size() && (to_end_of_line || code[end] != ';')) {
    end = code[end] == '(' ? past_brackets(code, end) : end + 1;
  }
  while (end > begin + 1 && std::string_view(" \t;{").find(code[end - 1]) != kNowhere) --end;
  return {begin, std::max(end, begin + 1)};
}

std::vector<Term> terms_within(std::string_view code, Span statement) {
  std::vector<Term> terms;
  for (std::size_t i = statement.begin; i < statement.end; ++i) {
    if (is_name_character(code[i]) && (i == statement.begin || !is_name_character(code[i - 1]))) {
      terms.push_back(term_at(code, i));
    }
  }
  return terms;
}

// The one term that fits, if there is just one.
template <typename Predicate>
std::optional<Span> only_term(const std::vector<Term>& terms, Action action, Predicate fits) {
  std::optional<Span> found;
  for (const Term& term : terms) {
    if (!fits(term) || (action == Action::reads && !term.is_read) ||
        (action == Action::writes && !term.is_written)) {
      continue;
    }
    if (found) return std::nullopt;
    found = term.span;
  }
  return found;
}

// Whether the statement may touch memory other than by a subscript on this line: `*p`, `p->x`,
// `load(p)`.
bool hides_accesses(std::string_view code, Span statement, const std::vector<Term>& terms) {
  if (code.find_first_of(";{", statement.end) == kNowhere) return true;
  for (std::size_t i = statement.begin; i < statement.end; ++i) {
    const std::string_view before = trim(code.substr(statement.begin, i - statement.begin));
    const bool follows_value = !before.empty() && (is_name_character(before.back()) ||
                                                   before.back() == ']' || before.back() == ')');
    const bool is_attached =
        i > 0 && i + 1 < code.size() && code[i - 1] == ' ' && code[i + 1] != ' ';
    if (code.substr(i, 2) == "->" || (code[i] == '*' && (!follows_value || is_attached)))
      return true;
  }
  return std::any_of(terms.begin(), terms.end(), [&](const Term& term) {
    const bool is_keyword = term.name == "if" || term.name == "for" || term.name == "while";
    return !term.is_subscripted && !is_keyword && code[term.span.end - 1] == ')';
  });
}

// A compiler's column, or a host line's, may point inside the statement, and is then exact.
bool is_inside_statement(std::string_view code, std::size_t at) {
  const std::string_view before = trim(code.substr(0, at));
  return code[at] == '(' || (!before.empty() && !before.ends_with("else") &&
                             std::string_view(";{})").find(before.back()) == kNowhere);
}

Span token_at(std::string_view code, std::size_t at) {
  std::size_t begin = at;
  if (code[at] == '(' || code[at] == '[' || is_name_character(code[at])) {
    while (begin > 0 && is_name_character(code[begin - 1])) --begin;
  }
  return {begin, std::max(term_at(code, begin).span.end, at + 1)};
}

}  // namespace

Span expression_at(std::string_view line, const Location& at, const Finding& finding) {
  const std::string code = code_only(line);
  const std::size_t first = code.find_first_not_of(" \t");
  if (first == kNowhere) return {std::min(line.find_first_not_of(" \t"), line.size()), line.size()};
  const std::size_t column = static_cast<std::size_t>(std::max(at.column, 1)) - 1;
  const bool has_column =
      at.column > 0 && column < code.size() && code[column] != ' ' && code[column] != '\t';
  if (has_column && is_from_compiler(finding.kind)) return token_at(code, column);

  const Span statement = statement_at(code, has_column ? column : first, !has_column);
  const std::vector<Term> terms = terms_within(code, statement);
  for (const std::string& whole_name : finding.names) {
    const std::string_view name = term_at(whole_name, 0).name;  // less any template arguments
    const auto is_named = [&](const Term& term) { return term.name == name; };
    if (std::none_of(terms.begin(), terms.end(), is_named)) continue;
    return only_term(terms, at.action, is_named).value_or(statement);
  }
  if (has_column && is_inside_statement(code, column)) return token_at(code, column);
  if (at.action == Action::other || hides_accesses(code, statement, terms)) return statement;
  return only_term(terms, at.action, [](const Term& term) { return term.is_subscripted; })
      .value_or(statement);
}

}  // namespace gpulab::report
