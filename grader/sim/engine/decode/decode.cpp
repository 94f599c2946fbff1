#include "sim/engine/decode/decode.h"

#include <ranges>

#include "sim/engine/decode/draft.h"
#include "sim/engine/decode/emitter.h"
#include "sim/engine/speculation.h"

namespace gpulab::sim {
namespace {

// A function's own arrays come in the order of their declarations, as ptxas has them, and the
// dynamic part after all others.
void place_shared_variables(Draft& draft) {
  std::unordered_map<std::string_view, const ir::Variable*> of_module;
  for (const ir::Variable& variable : draft.module.variables) {
    if (variable.space == Space::shared) of_module[variable.name] = &variable;
  }
  std::size_t alignment = 16;
  const auto place_named = [&](const ir::Operand& operand) {
    const auto found = of_module.find(operand.parts.empty() ? operand.name : operand.parts[0].name);
    if (found == of_module.end()) return;
    if (found->second->is_extern) {
      alignment = std::max(alignment, found->second->alignment);
    } else {
      draft.place_shared(*found->second);
    }
  };
  for (const Routine& routine : draft.program.routines) {
    for (const ir::Variable& variable : routine.function->variables) {
      if (variable.space == Space::shared) draft.place_shared(variable);
    }
    for (const ir::Instruction& instruction : routine.function->instructions) {
      std::ranges::for_each(instruction.operands, place_named);
    }
  }
  draft.program.shared.front().chip_offset =
      (draft.kernel.static_shared_bytes + alignment - 1) / alignment * alignment;
}

void find_routines(Draft& draft) {
  Program& program = draft.program;
  std::vector<const ir::Analysis*> analyses;
  const auto add = [&](const ir::Function& function) {
    if (!program.routine_at.emplace(draft.symbols.at(function.name), analyses.size()).second)
      return;
    program.routines.push_back({.function = &function});
    analyses.push_back(&program.analyses.emplace_back(function));
  };
  add(*draft.kernel.function);
  std::size_t done = 0;
  while (done < analyses.size()) {  // which grows
    for (const ir::Instruction& instruction : analyses[done++]->function.instructions) {
      if (instruction.opcode != Opcode::call) continue;
      for (const ir::Function* callee : draft.callees_of(instruction)) add(*callee);
    }
  }
  program.accesses = Accesses(analyses);
}

// Memory that a launch only reads cannot race, and most reads are of such memory.
PointerUsage find_pointer_usage(const Draft& draft) {
  PointerUsage found;
  const std::vector<ir::Variable>& parameters = draft.kernel.function->parameters;
  for (const auto& [sources, usage] : draft.usage) {
    if (sources == ir::PointerSources::kAnywhere) {
      found.anywhere = usage;
      continue;
    }
    for (const auto& [bit, source] :
         std::views::enumerate(draft.program.analyses[0].pointers.all())) {
      if ((sources >> bit & 1) == 0) continue;
      const auto parameter = std::ranges::find(parameters, source.name, &ir::Variable::name);
      if (parameter != parameters.end()) {
        found.parameters.emplace_back(
            draft.kernel.parameters[parameter - parameters.begin()].offset + source.offset, usage);
      } else if (draft.symbols.contains(source.name)) {
        found.variables.emplace_back(draft.symbols.at(source.name), usage);
      }
    }
  }
  return found;
}

BlockIndex find_end_of_atomics(Program& program) {
  BlockIndex end = 0;
  for (const Site& site : program.sites) {
    if (site.kind == AccessKind::atomic && site.instruction->space != Space::shared) {
      end = std::max(end, site.block + 1);
    }
  }
  for (BlockIndex at = end; at < program.blocks.size(); ++at) {
    BasicBlock& block = program.blocks[at];
    const auto leads_back = [&](const BlockIndex* next) { return *next < end; };
    if (block.exit == Exit::call || std::ranges::any_of(block.successors(), leads_back)) {
      end = at + 1;
    }
  }
  return end;
}

}  // namespace

Kernel decode(const ir::Module& module, const ir::Function& kernel, const Symbols& symbols,
              bool nan_literals_are_unset) {
  Draft draft(module, symbols);
  draft.nan_literals_are_unset = nan_literals_are_unset;
  draft.kernel = {.name = ir::plain_name(kernel.name), .module = &module, .function = &kernel};
  draft.program.shared.emplace_back();
  find_routines(draft);
  place_shared_variables(draft);
  for (std::size_t routine = 0; routine < draft.program.routines.size(); ++routine) {
    Emitter(draft, routine).lower_function();
  }
  draft.program.usage = find_pointer_usage(draft);
  if (draft.program.accesses.span_clusters() &&
      draft.program.shared.size() * (kMostBlocksInCluster + 1) > kStretches) {
    throw lacking("this many shared variables in a kernel that runs in clusters");
  }
  order_blocks(draft.program);
  draft.program.end_of_atomics = find_end_of_atomics(draft.program);
  drop_unused_ops(draft);
  find_overwritten_loads(draft.program);
  note_variation(draft);
  bundle_loads(draft);
  assign_slots(draft);
  bundle_multiply_adds(draft.program);
  draft.kernel.program = std::make_shared<const Program>(std::move(draft.program));
  draft.kernel.hints = std::make_shared<SpeculationHints>();
  return std::move(draft.kernel);
}

}  // namespace gpulab::sim
