#include "sim/model/code.h"

#include <algorithm>
#include <map>
#include <utility>

namespace gpulab::sim::model {
namespace {

bool makes_calls(const ptx::Function& function) {
  return std::any_of(function.instructions.begin(), function.instructions.end(),
                     [](const ptx::Instruction& one) { return one.opcode == "call"; });
}

void describe_access(Step& step) {
  const ptx::Instruction& instruction = *step.instruction;
  const bool is_word = instruction.has("u32") || instruction.has("s32") || instruction.has("b32");
  step.moves_matrices = instruction.opcode == "wmma" || instruction.opcode.ends_with("matrix");
  step.is_read_only = instruction.has("nc") || instruction.space() == ptx::Space::constant;
  step.bypasses_l1 = instruction.has("cg") || instruction.has("cv") ||
                     instruction.has("volatile") || step.role == Role::atomic;
  step.is_integer_sum = is_word && instruction.has("add");
  step.needs_swap_loop = !is_word && !instruction.has("cas") && !instruction.has("exch");
}

// `first` and `end` are the steps of the instruction's function.
std::size_t target_of(const Step& step, std::size_t index, std::size_t first, std::size_t end) {
  const ptx::Instruction& instruction = *step.instruction;
  if (step.role != Role::branch || instruction.opcode == "brx") return index + 1;
  const bool has_label =
      !instruction.operands.empty() && instruction.operands[0].kind == ptx::Operand::label;
  return has_label ? std::min(first + instruction.operands[0].index, end) : end;
}

}  // namespace

Code::Code(const Kernel& kernel) {
  append(*kernel.function, kernel.shared_offsets);
  if (makes_calls(*kernel.function)) {
    for (const ptx::Function& function : kernel.module->functions) {
      if (!function.is_kernel) append(function, kernel.shared_offsets);
    }
  }
  number_lines(*kernel.module);
}

void Code::append(const ptx::Function& function, const SharedOffsets& variables) {
  const std::vector<ptx::Instruction>& instructions = function.instructions;
  const Dataflow dataflow(function);
  const std::vector<Merge> merges = find_merges(function, dataflow, variables);
  const std::size_t first = steps_.size();
  bodies_.push_back({instructions.data(), instructions.data() + instructions.size(), first});

  const auto renumbered = [&](std::vector<std::uint32_t> registers) {
    for (std::uint32_t& index : registers) index += register_count_;
    return registers;
  };
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    const ptx::Instruction& instruction = instructions[i];
    Step step{lower(instruction, dataflow), &instruction, merges[i]};
    step.reads = renumbered(instruction.registers_read());
    step.writes = renumbered(instruction.registers_written());
    step.target = target_of(step, first + i, first, first + instructions.size());
    step.splits_block = step.target > first + i + 1 && instruction.guard &&
                        dataflow.follows_thread_only(*instruction.guard);
    describe_access(step);
    if (step.merge.is_follower()) step.demand = {};
    has_barrier_ |= step.role == Role::barrier;
    steps_.push_back(std::move(step));
  }
  register_count_ += function.registers.size();
}

void Code::number_lines(const ptx::Module& module) {
  std::map<std::pair<std::string, int>, std::vector<Step*>> by_line;
  for (Step& step : steps_) {
    const Location location = module.locate(step.instruction->source);
    by_line[{location.file, location.line}].push_back(&step);
  }
  for (const auto& [place, steps] : by_line) {
    for (Step* step : steps) step->line = lines_.size();
    lines_.push_back({place.first, place.second});
  }
}

}  // namespace gpulab::sim::model
