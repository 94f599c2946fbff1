#include <algorithm>
#include <cstring>
#include <map>

#include "sim/engine/decode/decode.h"
#include "sim/engine/launch.h"
#include "sim/engine/program.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostVariableBytes = std::size_t{4} << 30;

std::uint64_t element_value(const ir::Operand& element, ir::Type type, const Symbols& symbols) {
  if (element.kind != ir::Operand::symbol) return immediate_bits(element, type);
  const auto found = symbols.find(element.name);
  if (found == symbols.end()) throw Unsupported("a variable is initialised with an unknown symbol");
  const Address address = found->second + element.value;
  return element.index == 0 ? address : address >> (8 * (element.index - 1));
}

void initialise(const ir::Variable& variable, Allocation& allocation, const Symbols& symbols,
                Memory& memory) {
  memory.fill(allocation, 0, allocation.size, std::byte{0});
  const std::size_t bytes = variable.type.bytes();
  for (std::size_t i = 0; i < variable.initializer.size(); ++i) {
    const std::uint64_t value = element_value(variable.initializer[i], variable.type, symbols);
    std::memcpy(allocation.data + i * bytes, &value, std::min(bytes, sizeof value));
  }
}

}  // namespace

struct Module::State {
  ir::Module code;
  Symbols symbols;
  bool nan_literals_are_unset = false;
  std::map<std::string, Allocation*, std::less<>> variables;
  std::vector<std::pair<const ir::Variable*, Allocation*>> placed;
  std::map<std::string, Kernel, std::less<>> kernels;
};

Module::Module(ir::Module code, Memory& memory, bool nan_literals_are_unset)
    : state_(std::make_unique<State>()) {
  state_->nan_literals_are_unset = nan_literals_are_unset;
  const ir::Module& loaded = state_->code = std::move(code);
  for (std::size_t i = 0; i < loaded.functions.size(); ++i) {
    state_->symbols[loaded.functions[i].name] = kCodeWindow + i;
  }
  std::size_t total = 0;
  for (const ir::Variable& variable : loaded.variables) {
    const bool constant = variable.space == Space::constant;
    if (variable.is_extern || (!constant && variable.space != Space::global)) continue;
    const Residence residence =
        constant ? Residence::constant_variable : Residence::global_variable;
    total += variable.size;
    Allocation* allocation =
        total <= kMostVariableBytes ? memory.allocate(variable.size, residence, {}) : nullptr;
    if (allocation == nullptr) throw Unsupported("the program's device variables exceed 4 GiB");
    allocation->name = ir::plain_name(variable.name);
    state_->variables[variable.name] = allocation;
    state_->symbols[variable.name] = allocation->address;
    state_->placed.emplace_back(&variable, allocation);
  }
  reset_variables(memory);
}

void Module::reset_variables(Memory& memory) {
  for (const auto& [variable, allocation] : state_->placed) {
    initialise(*variable, *allocation, state_->symbols, memory);
  }
}

Module::~Module() = default;

const ir::Module& Module::code() const { return state_->code; }

const Kernel* Module::kernel(std::string_view name) {
  if (const auto known = state_->kernels.find(name); known != state_->kernels.end()) {
    return &known->second;
  }
  for (const ir::Function& function : state_->code.functions) {
    if (function.name == name && function.is_kernel && function.is_defined) {
      return &(state_->kernels[function.name] =
                   decode(state_->code, function, state_->symbols, state_->nan_literals_are_unset));
    }
  }
  return nullptr;
}

Allocation* Module::variable(std::string_view name) const {
  const auto found = state_->variables.find(name);
  return found == state_->variables.end() ? nullptr : found->second;
}

}  // namespace gpulab::sim
