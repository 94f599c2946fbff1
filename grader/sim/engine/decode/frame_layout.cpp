#include "sim/engine/decode/frame_layout.h"

namespace gpulab::sim {

FrameLayout::FrameLayout(Draft& draft, Routine& routine) {
  const ir::Function& function = *routine.function;
  const auto add = [&](const ir::Variable& variable, Part part, std::size_t& size) {
    return (places_[variable.name] = {part, append_variable(size, variable)}).extent;
  };
  for (const ir::Variable& parameter : function.parameters) {
    if (function.is_kernel) {
      const Extent extent = add(parameter, kernel_parameters, draft.kernel.parameter_bytes);
      draft.kernel.parameters.push_back({extent.offset, extent.size});
    } else {
      routine.parameters.push_back(add(parameter, parameters, routine.parameter_bytes));
    }
  }
  for (const ir::Variable& result : function.results) {
    routine.results.push_back(add(result, parameters, routine.parameter_bytes));
  }
  for (const ir::Variable& variable : draft.module.variables) {
    if (variable.space == Space::shared) shared_[variable.name] = &variable;
  }
  std::size_t local_bytes = 0;
  for (const ir::Variable& variable : function.variables) {
    if (variable.space == Space::local) add(variable, locals, local_bytes);
    if (variable.space == Space::param) add(variable, parameters, routine.parameter_bytes);
    if (variable.space == Space::shared) shared_[variable.name] = &variable;
  }
  objects_ = find_local_objects(function, local_bytes);
  routine.locals = objects_.extents;
}

std::uint32_t FrameLayout::move_of(const ir::Operand& offset) const {
  const auto found = objects_.moves.find(&offset);
  return found == objects_.moves.end() ? 0 : found->second;
}

std::optional<FrameLayout::Place> FrameLayout::find(const std::string& name) const {
  const auto found = places_.find(name);
  return found == places_.end() ? std::nullopt : std::optional(found->second);
}

const ir::Variable* FrameLayout::find_shared(const std::string& name) const {
  const auto found = shared_.find(name);
  return found == shared_.end() ? nullptr : found->second;
}

}  // namespace gpulab::sim
