// The only place where an instruction's name and modifiers are read as text.
#pragma once

#include <optional>
#include <string_view>

#include "sim/ir/module.h"

namespace gpulab::sim::ptx {

// The type that a modifier such as "s32" names, if it names one.
std::optional<ir::Type> type_named(std::string_view name);

// Fills in all that the instruction's `spelling`, such as "ld.acquire.gpu.b32", says.
void read_mnemonic(ir::Instruction& instruction);

}  // namespace gpulab::sim::ptx
