#include "sim/ir/choices.h"

#include <ranges>

namespace gpulab::sim::ir {
namespace {

// In instructions, not counting those of the choices within it.
constexpr std::size_t kLongestArm = 64;
constexpr std::size_t kLargestChoice = 1024;

bool is_branch(const Instruction& one) {
  return one.opcode == Opcode::bra && !one.operands.empty() &&
         one.operands[0].kind == Operand::label;
}

}  // namespace

// From the last to the first, so that inner choices are known before outer ones.
Choices::Choices(const Function& function, const RegisterUses& uses)
    : first_(function.instructions.data()) {
  for (const Instruction& one : std::views::reverse(function.instructions)) {
    if (!is_branch(one) || !one.guard) continue;
    if (const Instruction* const join = find_join(one)) note_chosen(one, *join, uses);
  }
}

const Instruction* Choices::join_of(const Instruction& branch) const {
  const auto found = joins_.find(&branch);
  return found == joins_.end() ? nullptr : found->second;
}

bool Choices::does_result_matter(const Instruction& source, const RegisterUses& uses) const {
  return std::ranges::any_of(uses.users_of(source, is_computation), [&](const Instruction* user) {
    const Instruction* const join = join_of(*user);
    return join != nullptr ? !chosen_.at(join).empty() : !is_computation(*user);
  });
}

// Null unless there is nothing but computation on the way there.
const Instruction* Choices::surely_after(const Instruction& instruction) const {
  if (is_branch(instruction))
    return instruction.guard ? join_of(instruction) : target_of(instruction);
  const bool is_harmless = !instruction.does(kReadModifyWrite | kChangesFlow);
  return is_harmless ? &instruction + 1 : nullptr;
}

const Instruction* Choices::find_join(const Instruction& branch) const {
  const auto arm_from = [&](const Instruction* next) {
    Instructions arm;
    for (; next != nullptr && arm.size() < kLongestArm; next = surely_after(*next))
      arm.push_back(next);
    return arm;
  };
  const Instructions one = arm_from(&branch + 1);
  const auto join = std::ranges::find_first_of(one, arm_from(target_of(branch)));
  return join == one.end() ? nullptr : *join;
}

void Choices::note_chosen(const Instruction& branch, const Instruction& join,
                          const RegisterUses& uses) {
  Slice arms;
  for (Instructions todo{&branch}; !todo.empty();) {
    const Instruction* const one = todo.back();
    todo.pop_back();
    if (one == &join || !arms.insert(one).second) continue;
    if (arms.size() > kLargestChoice) return;
    if (is_branch(*one)) todo.push_back(target_of(*one));
    if (!is_branch(*one) || one->guard) todo.push_back(one + 1);
  }
  joins_[&branch] = &join;
  Registers& chosen = chosen_[&join];
  const auto is_outside = [&](const Instruction* reader) { return !arms.contains(reader); };
  for (const Instruction* const one : arms) {
    for (const std::uint32_t reg : one->registers_written()) {
      // With one writer it has no value after the other arm. With several, it may also be carried
      // round a loop to the arms themselves.
      const bool is_carried = std::ranges::any_of(uses.writers(reg), is_outside);
      if (uses.only_writer(reg) == nullptr &&
          (is_carried || std::ranges::any_of(uses.readers(reg), is_outside))) {
        chosen.insert(reg);
      }
    }
  }
}

}  // namespace gpulab::sim::ir
