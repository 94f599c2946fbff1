// The table of instructions. To add one, write its lowering and add a row to its file's table.
#pragma once

#include <span>
#include <string_view>

#include "sim/engine/decode/emitter.h"

namespace gpulab::sim {

using Lowering = void (*)(Emitter&);

struct Rule {
  Opcode opcode;
  Lowering lower;
};
using Rules = std::span<const Rule>;

Rules atomic_rules();
Rules async_store_rules();
Rules async_copy_rules();
Rules bit_rules();
Rules bulk_copy_rules();
Rules cluster_rules();
Rules comparison_rules();
Rules control_rules();
Rules conversion_rules();
Rules float_rules();
Rules integer_rules();
Rules load_store_rules();
Rules memory_barrier_rules();
Rules move_rules();
Rules surface_rules();
Rules tensor_rules();
Rules texture_rules();
Rules warp_wide_rules();
Rules warpgroup_rules();

// Null if the simulator lacks the instruction.
Lowering find_lowering(const ir::Instruction& instruction);

// For a choice (see ir::Choices), a suspect condition only marks `doubt`. Where the arms meet,
// that marks the values that they chose.
void emit_branch_test(Emitter& e, Value condition, std::optional<Value> doubt);
void emit_join(Emitter& e, Value doubt, std::vector<Value> chosen);
// Before a thread ends, checks the copies out of shared memory that it has not waited for.
void emit_end_of_bulk_copies(Emitter& e);
// Before a gate (see ir::HoistedLoads), records the reads whose values it keeps.
void remember_gated_loads(Emitter& e);
// False if the simulator has no such function of its own, as it has printf.
bool lower_builtin_call(Emitter& e, std::string_view name, std::span<const ir::Operand> arguments,
                        std::span<const ir::Operand> results);
// Likewise for those that the device answers.
bool lower_device_runtime_call(Emitter& e, std::string_view name,
                               std::span<const ir::Operand> arguments,
                               std::span<const ir::Operand> results);

}  // namespace gpulab::sim
