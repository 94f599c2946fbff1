#include "sim/engine/decode/decode.h"

#include "sim/engine/decode/draft.h"
#include "sim/engine/decode/emitter.h"
#include "sim/engine/decode/pointer_flow.h"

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

}  // namespace

Kernel decode(const ir::Module& module, const ir::Function& kernel, const Symbols& symbols,
              bool nan_literals_are_unset) {
  Draft draft(module, symbols);
  draft.nan_literals_are_unset = nan_literals_are_unset;
  draft.kernel = {.name = ir::plain_name(kernel.name), .module = &module, .function = &kernel};
  draft.program.shared.emplace_back();
  draft.require_routine(kernel);
  // Lowering a call adds to the list.
  for (std::size_t routine = 0; routine < draft.program.routines.size(); ++routine) {
    Emitter(draft, routine).lower_function();
  }
  place_dynamic_shared(draft);
  draft.program.written = find_written_pointers(draft);
  order_blocks(draft.program);
  bundle_loads(draft);
  assign_slots(draft);
  draft.kernel.program = std::make_shared<const Program>(std::move(draft.program));
  return std::move(draft.kernel);
}

}  // namespace gpulab::sim
