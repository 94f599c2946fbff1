#include "sim/ir/indexed_address.h"

#include <bit>

namespace gpulab::sim::ir {
namespace {

constexpr std::ptrdiff_t kFurthestSource = 256;
constexpr unsigned kLargestShift = 8;

class Finder {
 public:
  Finder(const Instruction& access, const RegisterUses& uses) : access_(access), uses_(uses) {}

  std::optional<IndexedAddress> find(const Operand& address) const {
    const Instruction* const sum = source_of(address, access_);
    if (sum == nullptr || !is_plain(*sum, Opcode::add, 3)) return std::nullopt;
    for (const std::size_t side : {2, 1}) {
      auto found = find_index(sum->operands[side], *sum);
      if (!found || sum->operands[3 - side].kind != Operand::reg) continue;
      found->base = &sum->operands[3 - side];
      return found;
    }
    return std::nullopt;
  }

 private:
  static bool is_plain(const Instruction& one, Opcode opcode, std::size_t operands) {
    const std::size_t modifiers = opcode == Opcode::mul && one.has(Modifier::wide) ? 1 : 0;
    return one.opcode == opcode && one.operands.size() == operands && !one.types.empty() &&
           one.modifiers.size() == modifiers && std::ranges::all_of(one.types, [](Type type) {
             return type.is_integer() && type.count == 1 && type.width >= 32;
           });
  }

  // The register's one writer, if every thread comes straight from there to its user.
  const Instruction* source_of(const Operand& operand, const Instruction& user) const {
    const Instruction* const source =
        operand.kind == Operand::reg ? uses_.only_writer(operand.index) : nullptr;
    if (source == nullptr || source >= &user || &access_ - source > kFurthestSource) return nullptr;
    return std::ranges::none_of(source + 1, &user + 1, &Instruction::is_branch_target) ? source
                                                                                       : nullptr;
  }

  std::optional<IndexedAddress> find_index(const Operand& offset, const Instruction& user) const {
    const Instruction* const source = source_of(offset, user);
    if (source == nullptr || source->operands.size() < 2) return std::nullopt;
    const Instruction& one = *source;
    const bool has_literal = one.operands.back().kind == Operand::integer;
    const auto literal = static_cast<std::uint64_t>(one.operands.back().value);
    if (is_plain(one, Opcode::cvt, 2) && one.types.size() == 2 && one.types[0].width == 64 &&
        one.types[1].width == 32) {
      return index_in(one, 0, one.types[1].kind == Type::signed_int);
    }
    if (is_plain(one, Opcode::mul, 3) && one.has(Modifier::wide) && one.types[0].width == 32 &&
        has_literal && std::has_single_bit(literal)) {
      return index_in(one, std::countr_zero(literal), one.types[0].kind == Type::signed_int);
    }
    if (!is_plain(one, Opcode::shl, 3) || !has_literal || literal > kLargestShift)
      return std::nullopt;
    if (one.types[0].width == 32) return index_in(one, literal, true);
    const Instruction* const widening = source_of(one.operands[1], one);
    auto found = widening != nullptr && widening->opcode == Opcode::cvt
                     ? find_index(one.operands[1], one)
                     : std::nullopt;
    if (found) found->shift = literal;
    return found;
  }

  std::optional<IndexedAddress> index_in(const Instruction& one, unsigned shift,
                                         bool is_signed) const {
    const Operand& index = one.operands[1];
    const auto comes_between = [&](const Instruction* writer) {
      return writer >= &one && writer < &access_;
    };
    if (index.kind != Operand::reg || shift > kLargestShift ||
        std::ranges::any_of(uses_.writers(index.index), comes_between)) {
      return std::nullopt;
    }
    return IndexedAddress{.index = &index, .shift = shift, .is_signed = is_signed};
  }

  const Instruction& access_;
  const RegisterUses& uses_;
};

}  // namespace

std::optional<IndexedAddress> find_indexed_address(const Instruction& access,
                                                   const Operand& address,
                                                   const RegisterUses& uses) {
  return Finder(access, uses).find(address);
}

}  // namespace gpulab::sim::ir
