// What atomics share with the bulk copies that reduce.
#pragma once

#include <optional>

#include "sim/engine/decode/emitter.h"

namespace gpulab::sim {

// For the operation that the instruction names, on elements of this type, if there is one.
std::optional<Combination> combination_of(const ir::Instruction& instruction, ir::Type type,
                                          bool flushes_subnormals);
// Likewise for the present instruction and its own type. Refuses it if there is none.
Combination named_combination(Emitter& e, bool flushes_subnormals);

}  // namespace gpulab::sim
