#include "sim/model/merging.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <tuple>

namespace gpulab::sim::model {
namespace {

using ptx::Instruction;
using ptx::Operand;

constexpr int kAllZeros = 32;

// How many low bits of each register are certainly zero. That is all that ptxas knows: a pointer
// that starts at 8 and steps by 16 counts as aligned to 8, whatever is added to it.
class Alignment {
 public:
  Alignment(const ptx::Function& function, const SharedOffsets& variables)
      : variables_(variables), zeros_(function.registers.size(), kAllZeros) {
    constexpr int kMostPasses = 40;
    for (int pass = 0; pass < kMostPasses && narrow(function); ++pass) {
    }
  }

  int of(const Operand& operand) const {
    if (operand.kind == Operand::reg) return zeros_[operand.index];
    const auto constant = static_cast<std::uint32_t>(operand.value);
    if (operand.kind == Operand::integer) return std::countr_zero(constant);
    const auto variable = variables_.find(operand.name);
    if (variable == variables_.end()) return 0;
    return std::countr_zero(static_cast<std::uint32_t>(variable->second) | constant);
  }

 private:
  bool narrow(const ptx::Function& function) {
    bool changed = false;
    for (const Instruction& instruction : function.instructions) {
      const std::vector<std::uint32_t> written = instruction.registers_written();
      const int zeros = written.size() == 1 ? of_result(instruction) : 0;
      for (const std::uint32_t index : written) {
        changed |= zeros < zeros_[index];
        zeros_[index] = std::min(zeros_[index], zeros);
      }
    }
    return changed;
  }

  int of_result(const Instruction& instruction) const {
    const std::string& opcode = instruction.opcode;
    const std::vector<Operand>& operands = instruction.operands;
    const auto source = [&](std::size_t i) { return i < operands.size() ? of(operands[i]) : 0; };
    const bool has_constant = operands.size() > 2 && operands[2].kind == Operand::integer;
    const int shift = has_constant ? static_cast<int>(operands[2].value & 63) : 0;
    const int product = instruction.has("hi") ? 0 : source(1) + source(2);

    if (opcode == "mov" || opcode == "cvt" || opcode == "cvta") return source(1);
    if (opcode == "add" || opcode == "or" || opcode == "xor" || opcode == "selp") {
      return std::min(source(1), source(2));
    }
    if (opcode == "and") return std::max(source(1), source(2));
    if (opcode == "shl") return source(1) + shift;
    if (opcode == "shr") return has_constant ? std::max(source(1) - shift, 0) : 0;
    if (opcode == "mul") return product;
    return opcode == "mad" ? std::min(product, source(3)) : 0;
  }

  const SharedOffsets& variables_;
  std::vector<int> zeros_;
};

struct SharedAccess {
  std::size_t index = 0;  // of the instruction
  const Operand* base = nullptr;
  std::int64_t offset = 0;
  unsigned bytes = 0;

  unsigned words() const { return ((1U << bytes / 4) - 1) << (offset & 15) / 4; }
};

bool may_touch_shared(const Instruction& instruction) {
  const bool has_address =
      std::any_of(instruction.operands.begin(), instruction.operands.end(),
                  [](const Operand& operand) { return operand.kind == Operand::address; });
  const ptx::Space space = instruction.space();
  return has_address && (space == ptx::Space::shared || space == ptx::Space::generic);
}

bool orders_accesses(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  return opcode == "bra" || opcode == "brx" || opcode == "call" || opcode == "bar" ||
         opcode == "barrier" || opcode == "membar" || opcode == "fence" || opcode == "cp";
}

// Gathers a run of loads, or of stores to the same 16 bytes, which ptxas is free to reorder.
class Merger {
 public:
  Merger(const ptx::Function& function, const Dataflow& dataflow, const SharedOffsets& variables)
      : function_(function),
        dataflow_(dataflow),
        alignment_(function, variables),
        merges_(function.instructions.size()) {}

  std::vector<Merge> run() && {
    for (std::size_t i = 0; i < function_.instructions.size(); ++i) visit(i);
    end_run();
    return std::move(merges_);
  }

 private:
  using Chunk = std::tuple<std::uint32_t, std::string, std::int64_t>;  // a base, and 16 bytes

  void visit(std::size_t index) {
    const Instruction& instruction = function_.instructions[index];
    if (instruction.is_branch_target || orders_accesses(instruction)) end_run();
    if (may_touch_shared(instruction)) {
      const bool is_load = instruction.opcode == "ld" || instruction.opcode == "ldmatrix";
      if (is_load == storing_) end_run();
      storing_ = !is_load;
      if (!add(index) && storing_) end_run();
    }
    for (const std::uint32_t written : instruction.registers_written()) {
      const auto next = chunks_.lower_bound({written, "", INT64_MIN});
      if (next != chunks_.end() && std::get<0>(next->first) == written) end_run();
    }
  }

  bool add(std::size_t index) {
    const Instruction& instruction = function_.instructions[index];
    const std::vector<ptx::Type> types = instruction.types();
    const bool is_plain = instruction.opcode == "ld" || instruction.opcode == "st";
    if (!is_plain || instruction.space() != ptx::Space::shared || instruction.guard ||
        instruction.has("volatile") || types.empty() || instruction.operands.size() != 2) {
      return false;
    }
    const Operand& address = instruction.operands[storing_ ? 0 : 1];
    const unsigned bytes = types[0].bytes() * instruction.vector_length();
    if (address.parts.empty() || (bytes != 4 && bytes != 8)) return false;

    const SharedAccess access = folded({index, address.parts.data(), address.value, bytes});
    const std::uint32_t base = access.base->kind == Operand::reg ? access.base->index : UINT32_MAX;
    const Chunk chunk{base, access.base->name, access.offset >> 4};
    if (storing_ && !chunks_.contains(chunk)) end_run();
    chunks_[chunk].push_back(access);
    return true;
  }

  // Moves constants from the address's register into its offset.
  SharedAccess folded(SharedAccess access) const {
    constexpr int kLongestChain = 64;
    for (int step = 0; step < kLongestChain; ++step) {
      const Instruction* sum = dataflow_.definition(*access.base);
      if (sum == nullptr || sum->opcode != "add" || sum->operands.size() != 3 ||
          sum->operands[2].kind != Operand::integer) {
        break;
      }
      access.base = &sum->operands[1];
      access.offset = static_cast<std::int32_t>(static_cast<std::uint64_t>(access.offset) +
                                                static_cast<std::uint64_t>(sum->operands[2].value));
    }
    return access;
  }

  void end_run() {
    for (const auto& [chunk, accesses] : chunks_) {
      unsigned words = 0;
      for (const SharedAccess& access : accesses) words |= access.words();
      const int zeros = alignment_.of(*accesses.front().base);
      // A load may fetch a fourth word that nobody wants.
      if (zeros >= 4 && std::popcount(words) >= (storing_ ? 4 : 3)) {
        join(accesses, 0b1111);
        continue;
      }
      for (const unsigned half : {0b0011U, 0b1100U}) {
        if (zeros >= 3 && (words & half) == half) join(accesses, half);
      }
    }
    chunks_.clear();
  }

  void join(const std::vector<SharedAccess>& accesses, unsigned words) {
    const unsigned bytes = 4 * std::popcount(words);
    const SharedAccess* first = nullptr;
    for (const SharedAccess& access : accesses) {
      if ((access.words() & words) == 0) continue;
      if (first == nullptr) first = &access;
      merges_[access.index] = {bytes, static_cast<unsigned>(access.offset) % bytes,
                               static_cast<unsigned>(access.index - first->index)};
    }
  }

  const ptx::Function& function_;
  const Dataflow& dataflow_;
  Alignment alignment_;
  std::vector<Merge> merges_;
  std::map<Chunk, std::vector<SharedAccess>> chunks_;
  bool storing_ = false;
};

}  // namespace

std::vector<Merge> find_merges(const ptx::Function& function, const Dataflow& dataflow,
                               const SharedOffsets& variables) {
  return Merger(function, dataflow, variables).run();
}

}  // namespace gpulab::sim::model
