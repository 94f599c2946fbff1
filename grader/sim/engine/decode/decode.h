// Turns a PTX kernel, and the functions that it calls, into a Program.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "sim/engine/launch.h"
#include "sim/ir/module.h"

namespace gpulab::sim {

// The addresses of a module's functions, and of its global and constant variables.
using Symbols = std::unordered_map<std::string, Address>;

Kernel decode(const ir::Module& module, const ir::Function& kernel, const Symbols& symbols,
              bool nan_literals_are_unset);

// A literal's bits as a value of this type.
std::uint64_t immediate_bits(const ir::Operand& literal, ir::Type type);

}  // namespace gpulab::sim
