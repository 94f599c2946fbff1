// Reads the declarations of variables, which look alike in a module, a signature and a body.
#pragma once

#include <optional>

#include "sim/ir/module.h"
#include "sim/ptx/lexer.h"

namespace gpulab::sim::ptx {

std::optional<Space> space_named(std::string_view directive);

// From the state space up to, but not including, the semicolon or comma.
Variable read_variable(Lexer& lexer);

// What follows a name or a register in `name+4`, `name+-4` or `name-4`; 0 if nothing does.
std::int64_t read_displacement(Lexer& lexer);

}  // namespace gpulab::sim::ptx
