#include "sim/engine/decode/decode.h"

#include <ranges>

#include "sim/engine/decode/draft.h"
#include "sim/engine/decode/emitter.h"
#include "sim/engine/speculation.h"

namespace gpulab::sim {
namespace {

void place_dynamic_shared(Draft& draft) {
  constexpr std::size_t kAlignment = 16;
  const std::size_t offset =
      (draft.kernel.static_shared_bytes + kAlignment - 1) / kAlignment * kAlignment;
  draft.program.shared.front().chip_offset = offset;
  for (const ir::Variable& variable : draft.module.variables) {
    const auto used = draft.kernel.shared_offsets.find(variable.name);
    if (variable.is_extern && used != draft.kernel.shared_offsets.end()) used->second = offset;
  }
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

}  // namespace

Kernel decode(const ir::Module& module, const ir::Function& kernel, const Symbols& symbols,
              bool nan_literals_are_unset) {
  Draft draft(module, symbols);
  draft.nan_literals_are_unset = nan_literals_are_unset;
  draft.kernel = {.name = ir::plain_name(kernel.name), .module = &module, .function = &kernel};
  draft.program.shared.emplace_back();
  find_routines(draft);
  for (std::size_t routine = 0; routine < draft.program.routines.size(); ++routine) {
    Emitter(draft, routine).lower_function();
  }
  place_dynamic_shared(draft);
  draft.program.usage = find_pointer_usage(draft);
  order_blocks(draft.program);
  drop_unused_ops(draft);
  find_overwritten_loads(draft.program);
  note_variation(draft);
  bundle_loads(draft);
  assign_slots(draft);
  draft.kernel.program = std::make_shared<const Program>(std::move(draft.program));
  draft.kernel.hints = std::make_shared<SpeculationHints>();
  return std::move(draft.kernel);
}

}  // namespace gpulab::sim
