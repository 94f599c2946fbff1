#include "sim/model/code.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "sim/ir/loaded_data.h"
#include "sim/ir/polls.h"
#include "sim/ir/register_uses.h"

namespace gpulab::sim::model {
namespace {

bool makes_calls(const ir::Function& function) {
  return std::any_of(function.instructions.begin(), function.instructions.end(),
                     [](const ir::Instruction& one) { return one.opcode == ir::Opcode::call; });
}

bool draws_in_a_loop(const ir::Function& function) {
  const std::vector<ir::Instruction>& instructions = function.instructions;
  const ir::RegisterUses uses(function);
  std::size_t past_last_draw = 0;
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    const ir::Instruction& one = instructions[i];
    if (one.operands.empty()) continue;
    const ir::Operand& first = one.operands[0];
    const bool counts_up = one.opcode == ir::Opcode::atom && one.space != Space::shared &&
                           (one.has(ir::Modifier::add) || one.has(ir::Modifier::inc));
    if (counts_up && uses.is_result_used(one)) past_last_draw = i + 1;
    if (first.kind == ir::Operand::label && first.index < past_last_draw) return true;
  }
  return false;
}

void describe_access(Step& step) {
  const ir::Instruction& instruction = *step.instruction;
  const bool is_word = std::ranges::any_of(
      instruction.types, [](ir::Type type) { return type.is_integer() && type.width == 32; });
  step.moves_matrices =
      instruction.opcode == ir::Opcode::ldmatrix || instruction.opcode == ir::Opcode::stmatrix ||
      instruction.opcode == ir::Opcode::wgmma || instruction.opcode == ir::Opcode::wmma_load ||
      instruction.opcode == ir::Opcode::wmma_store;
  step.is_bulk =
      instruction.opcode == ir::Opcode::bulk_copy || instruction.opcode == ir::Opcode::bulk_reduce;
  step.bypasses_l1 = instruction.bypasses_l1 || instruction.order == ir::Order::volatile_ ||
                     step.role == Role::atomic || step.is_bulk;
  step.fills_by_sector = instruction.opcode == ir::Opcode::cp_async && instruction.bypasses_l1;
  step.needs_swap_loop =
      !is_word && !instruction.has(ir::Modifier::cas) && !instruction.has(ir::Modifier::exch);
}

void mark_spins(const ir::Function& function, std::span<Step> steps) {
  const auto may_spin = [](const Step& step) {
    const ir::Instruction& one = *step.instruction;
    return (step.bypasses_l1 || one.order != ir::Order::weak) && one.does(ir::kResult) &&
           !one.has(ir::Modifier::cas) && !one.has(ir::Modifier::exch);
  };
  if (std::ranges::none_of(steps, may_spin)) return;
  const ir::Polls polls(function, ir::RegisterUses(function), ir::FlowGraph(function));
  for (Step& step : steps) {
    step.spins = may_spin(step) && polls.of(*step.instruction) == ir::Polling::spun;
  }
}

// nvcc names the space of a block's own shared memory, so what is left unnamed beside a `mapa` is
// taken to be another block's.
void mark_remote_accesses(std::span<Step> steps) {
  const auto maps = [](const Step& step) { return step.instruction->opcode == ir::Opcode::mapa; };
  if (std::ranges::none_of(steps, maps)) return;
  for (Step& step : steps) {
    const ir::Instruction& one = *step.instruction;
    step.may_be_remote =
        !step.is_bulk && (one.space == Space::generic || one.has(ir::Modifier::shared_cluster));
  }
}

// `first` and `end` are the steps of the instruction's function.
std::size_t target_of(const Step& step, std::size_t index, std::size_t first, std::size_t end) {
  const ir::Instruction& instruction = *step.instruction;
  if (step.role != Role::branch || instruction.opcode == ir::Opcode::brx) return index + 1;
  const bool has_label =
      !instruction.operands.empty() && instruction.operands[0].kind == ir::Operand::label;
  return has_label ? std::min(first + instruction.operands[0].index, end) : end;
}

}  // namespace

Code::Code(const Kernel& kernel) {
  append(*kernel.function);
  if (makes_calls(*kernel.function)) {
    for (const ir::Function& function : kernel.module->functions) {
      if (!function.is_kernel) append(function);
    }
  }
  number_lines(*kernel.module);
}

void Code::append(const ir::Function& function) {
  const std::vector<ir::Instruction>& instructions = function.instructions;
  const std::vector<unsigned> variation =
      ir::variation_of_registers(function, ir::RegisterUses(function));
  const ir::LoadedData loaded(function);
  const std::size_t first = steps_.size();
  draws_tickets_ |= draws_in_a_loop(function);
  bodies_.push_back({instructions.data(), instructions.data() + instructions.size(), first});

  for (const ir::Instruction& instruction : instructions) {
    Step step{&instruction, role_of(instruction), arithmetic_of(instruction)};
    step.entry = first;
    step.target = target_of(step, steps_.size(), first, first + instructions.size());
    const std::optional<ir::Operand>& guard = instruction.guard;
    step.splits_block = step.target > steps_.size() + 1 && guard &&
                        guard->kind == ir::Operand::reg &&
                        (variation[guard->index] & ~ir::kWithPath) == ir::kWithThread;
    step.works_on_data = loaded.calculated_by(instruction) != ir::Data::none;
    describe_access(step);
    has_barrier_ |= step.role == Role::barrier || instruction.opcode == ir::Opcode::mbarrier_test ||
                    instruction.opcode == ir::Opcode::wgmma_wait;
    steps_.push_back(step);
  }
  mark_spins(function, std::span(steps_).subspan(first));
  mark_remote_accesses(std::span(steps_).subspan(first));
}

void Code::number_lines(const ir::Module& module) {
  std::map<std::pair<std::string, int>, std::vector<Step*>> by_line;
  // A function with no lines, such as the inside of `pow`, counts at the first line that calls it.
  std::map<std::string, Location> callers;
  std::map<const ir::Instruction*, std::string> names;
  for (const ir::Function& function : module.functions) {
    names.emplace(function.instructions.data(), function.name);
  }
  for (Step& step : steps_) {
    Location location = module.locate(step.instruction->source);
    if (location.line == 0) location = callers[names[steps_[step.entry].instruction]];
    if (step.role == Role::call) {
      for (const ir::Operand& one : step.instruction->operands) callers.emplace(one.name, location);
    }
    by_line[{location.file, location.line}].push_back(&step);
  }
  for (const auto& [place, steps] : by_line) {
    for (Step* step : steps) step->line = lines_.size();
    lines_.push_back({place.first, place.second});
  }
}

}  // namespace gpulab::sim::model
