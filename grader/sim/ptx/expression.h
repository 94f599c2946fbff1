// PTX's constant expressions: C's operators, on 64-bit integers and on doubles.
#pragma once

#include "sim/ptx/lexer.h"

namespace gpulab::sim::ptx {

// Reads the longest expression that comes next, and gives its value as a literal. It may nest 64
// deep.
Operand read_expression(Lexer& lexer);

}  // namespace gpulab::sim::ptx
