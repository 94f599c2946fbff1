#include "sim/engine/decode/draft.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kLargestLayout = std::size_t{512} << 10;

}  // namespace

Extent append_variable(std::size_t& size, const ir::Variable& variable) {
  const std::size_t offset =
      (size + variable.alignment - 1) / variable.alignment * variable.alignment;
  size = offset + variable.size;
  if (size > kLargestLayout) {
    throw Unsupported("a function's shared or local variables exceed 512 KiB");
  }
  return {offset, variable.size};
}

Value Draft::fresh(bool wide) {
  values.push_back({wide});
  return {static_cast<std::uint32_t>(values.size() - 1), wide};
}

Value Draft::preset(Preset preset) {
  const auto [known, is_new] =
      presets_.try_emplace({preset.kind, preset.wide, preset.bytes, preset.value});
  if (is_new) {
    known->second = fresh(preset.wide);
    if (preset.kind == Preset::constant) values.back().used_bits = std::bit_width(preset.value);
    values.back().is_uniform = preset.kind != Preset::special;
    values.back().preset = program.presets.size();
    program.presets.push_back(preset);
  }
  return known->second;
}

BlockIndex Draft::add_block() {
  program.blocks.emplace_back();
  return program.blocks.size() - 1;
}

std::uint32_t Draft::add_site(Site site) {
  program.sites.push_back(std::move(site));
  return program.sites.size() - 1;
}

std::vector<const ir::Function*> Draft::callees_of(const ir::Instruction& call) const {
  const auto callee = std::ranges::find_if(
      call.operands, [](const ir::Operand& operand) { return operand.kind != ir::Operand::list; });
  std::vector<const ir::Function*> callees;
  for (const ir::Function& function : module.functions) {
    if (callee != call.operands.end() && function.is_defined && !function.is_kernel &&
        (callee->kind == ir::Operand::reg || callee->name == function.name)) {
      callees.push_back(&function);
    }
  }
  return callees;
}

std::uint32_t Draft::place_shared(const ir::Variable& variable) {
  if (const auto known = shared_addresses_.find(&variable); known != shared_addresses_.end()) {
    return known->second;
  }
  const std::string name = ir::plain_name(variable.name);
  if (variable.is_extern) {
    program.shared.front().name = name;
    const std::size_t offset = program.shared.front().chip_offset;
    kernel.shared_offsets[variable.name] = offset;
    return shared_addresses_[&variable] = stretch_address(0) + offset;
  }
  if (program.shared.size() + 1 >= kStretches)
    throw Unsupported("a kernel has too many shared variables");
  const Extent extent = append_variable(kernel.static_shared_bytes, variable);
  kernel.shared_offsets[variable.name] = extent.offset;
  program.shared.push_back({name, extent.size, extent.offset});
  return shared_addresses_[&variable] = stretch_address(program.shared.size() - 1) + extent.offset;
}

std::uint32_t Draft::place_reserved_shared() {
  constexpr std::size_t kReservedBytes = 1024;
  const auto [known, is_new] =
      shared_addresses_.try_emplace(nullptr, stretch_address(program.shared.size()));
  if (is_new) program.shared.push_back({"reserved shared memory", kReservedBytes, 0, true});
  return known->second;
}

}  // namespace gpulab::sim
