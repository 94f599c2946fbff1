// A rough outline of a C++ file, made without preprocessing it.
//
// It chooses which files to compile and sharpens messages. It never judges an answer.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gpulab::submission {

struct Include {
  std::string name;        // as written between the quotes or angle brackets
  std::size_t offset = 0;  // of the name in the text
  bool quoted = false;
};

struct Function {
  std::string name;  // without any class or namespace
  int line = 0;      // of its name
  int last_line = 0;
  bool is_kernel = false;
  bool is_device = false;  // a kernel too
  bool is_local = false;   // static or inline, so other files cannot call it
  bool is_extern_c = false;
  std::set<std::string> names_used;  // in its body
};

struct Outline {
  std::vector<Include> includes;
  std::vector<Function> functions;         // definitions only
  std::set<std::string> calls;             // names followed by `(` or `<`
  std::set<std::string> variables;         // defined here for other files too
  std::set<std::string> extern_variables;  // declared here and defined elsewhere
  std::set<std::string> names_in_macros;

  // The definition of `name`, a host function in preference to a kernel; null if there is none.
  const Function* find(std::string_view name) const;
};

Outline outline_of(std::string_view text);

}  // namespace gpulab::submission
