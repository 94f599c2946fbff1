// Which of a kernel's arguments and variables each of its addresses can come from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/ir/module.h"

namespace gpulab::sim::ir {

class PointerSources {
 public:
  using Set = std::uint64_t;  // a bit for each of `all()`
  static constexpr Set kAnywhere = ~Set{0};

  struct Source {
    std::string name;         // of a parameter or a variable
    std::int64_t offset = 0;  // at which a parameter holds the pointer

    bool operator==(const Source&) const = default;
  };

  explicit PointerSources(const Function& function);

  const std::vector<Source>& all() const { return sources_; }
  // For an instruction's first address. Empty for the thread's own frame.
  Set of(const Instruction& access) const { return by_instruction_[&access - first_]; }
  // Likewise for the address that it reads through, which for a copy is the second.
  Set of_read(const Instruction& access) const { return of_reads_[&access - first_]; }
  // False for two arguments, though a launch may pass one array for both.
  bool may_share_array(const Instruction& one, const Instruction& other) const {
    return (of(one) & of(other)) != 0;
  }

 private:
  bool propagate(const Function& function);
  Set of_result(const Instruction& instruction, const Function& function);
  Set of_operand(const Operand& operand);
  Set number(const Source& source);

  const Instruction* first_;
  std::vector<Source> sources_;
  std::vector<Set> by_register_;
  std::vector<Set> by_instruction_;
  std::vector<Set> of_reads_;
};

}  // namespace gpulab::sim::ir
