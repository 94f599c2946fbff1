// Turns a PTX kernel, and the functions that it calls, into a Program.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "sim/exec/launch.h"
#include "sim/ptx/syntax.h"

namespace gpulab::sim {

// The addresses of a module's functions, and of its global and constant variables.
using Symbols = std::unordered_map<std::string, Address>;

Kernel decode(const ptx::Module& module, const ptx::Function& kernel, const Symbols& symbols,
              bool nan_literals_are_unset);

// A literal's bits as a value of this type.
std::uint64_t immediate_bits(const ptx::Operand& literal, ptx::Type type);

}  // namespace gpulab::sim
