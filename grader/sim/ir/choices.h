// Branches that only choose among values, as `selp` does: their arms do nothing but compute, and
// meet again.
//
// CUB applies the user's operator to values that nothing has set, and throws the results away. If
// the operator has an `if`, as a comparison of tuples does, such a value decides a branch. That is
// harmless, so the branch only passes its suspicion on to what the arms compute.
#pragma once

#include <map>
#include <set>

#include "sim/ir/register_uses.h"

namespace gpulab::sim::ir {

class Choices {
 public:
  using Registers = std::set<std::uint32_t>;

  Choices(const Function& function, const RegisterUses& uses);

  // Where its arms meet; null if the branch is no choice.
  const Instruction* join_of(const Instruction& branch) const;
  // For each such place, the registers that depend on which arms ran.
  const std::map<const Instruction*, Registers>& joins() const { return chosen_; }
  // False if all that its result decides is branches which choose nothing.
  bool does_result_matter(const Instruction& source, const RegisterUses& uses) const;

 private:
  const Instruction* find_join(const Instruction& branch) const;
  const Instruction* surely_after(const Instruction& instruction) const;
  void note_chosen(const Instruction& branch, const Instruction& join, const RegisterUses& uses);
  const Instruction* target_of(const Instruction& branch) const {
    return first_ + branch.operands[0].index;
  }

  const Instruction* first_;
  std::map<const Instruction*, const Instruction*> joins_;  // by branch
  std::map<const Instruction*, Registers> chosen_;
};

}  // namespace gpulab::sim::ir
