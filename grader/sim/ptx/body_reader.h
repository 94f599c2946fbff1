#pragma once

#include "sim/ir/module.h"
#include "sim/ptx/lexer.h"
#include "sim/ptx/line_table.h"

namespace gpulab::sim::ptx {

// Reads a function from its opening brace to its closing one, resolving registers and labels.
void read_body(Lexer& lexer, LineTable& lines, Function& function);

}  // namespace gpulab::sim::ptx
