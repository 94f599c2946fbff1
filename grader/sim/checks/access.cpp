#include "sim/checks/access.h"

#include <ranges>
#include <tuple>

namespace gpulab::sim {
namespace {

using ir::Modifier;
using ir::Opcode;
using ir::Order;
using ir::Polling;

bool is_volatile(const ir::Instruction& one) {
  return one.order == Order::volatile_ || (one.order == Order::weak && one.bypasses_l1 &&
                                           (one.opcode == Opcode::ld || one.opcode == Opcode::st));
}

// All but what depends on the other accesses in the kernel.
Access classify_alone(const ir::Instruction& one, const ir::Analysis& code) {
  Access access{.instruction = &one, .code = &code};
  const Polling polling = code.polls.of(one);
  if (one.order > Order::volatile_ || polling >= Polling::polled) {
    access.strength = Strength::strong;
  } else if (is_volatile(one) && (one.does(ir::kWrites) || polling == Polling::tested)) {
    access.strength = Strength::signal;
  }
  if (access.strength == Strength::plain) return access;
  access.is_atomic = one.does(ir::kReads) && one.does(ir::kWrites);
  // An mbarrier's word holds its count. What it orders goes through the barrier's own events.
  const ir::Pipe pipe = facts_of(one.opcode).pipe;
  if (pipe != ir::Pipe::load && pipe != ir::Pipe::store && pipe != ir::Pipe::atomic) return access;
  access.only_reads = ir::only_reads(one, code.uses);
  access.is_narrow = one.scope == ir::Scope::block;
  access.releases = one.releases();
  access.observes = one.does(ir::kReads) && code.uses.is_result_used(one);
  // As the threads of a `cuda::pipeline` count down, to find one that has nothing left to do.
  if (access.observes && one.has(Modifier::add)) {
    access.observes = code.choices.does_result_matter(one, code.uses);
  }
  const bool counts = one.has(Modifier::add) || one.has(Modifier::inc) || one.has(Modifier::dec);
  access.waits = access.observes && (access.only_reads || !counts);
  return access;
}

bool meets_part_of_a_group(const ir::Instruction& one, const ir::Analysis& code) {
  if (one.opcode == Opcode::bar) return one.operands.size() > 1;
  if (one.opcode == Opcode::bar_red) return one.operands.size() > 3;
  const bool has_mask =
      one.opcode == Opcode::bar_warp || (one.does(ir::kSynchronises) && one.has(Modifier::sync));
  if (!has_mask || one.operands.empty()) return one.opcode == Opcode::bar_arrive;
  const ir::Operand& mask = code.uses.root_of(one.operands.back());
  return !mask.is_literal() || static_cast<LaneMask>(mask.value) != kAllLanes;
}

bool reaches_other_blocks(const ir::Instruction& one) {
  return one.opcode == Opcode::cluster_arrive || one.opcode == Opcode::cluster_wait ||
         one.opcode == Opcode::mapa || one.has(Modifier::multicast);
}

// Its address comes from the driver's registers. See Events::add_grid_barrier.
bool is_of_grid_barrier(const ir::Instruction& one, const ir::Analysis& code) {
  ir::PointerSources::Set drivers = 0;
  for (const auto& [bit, source] : std::views::enumerate(code.pointers.all())) {
    if (source.name.starts_with('%')) drivers |= ir::PointerSources::Set{1} << bit;
  }
  return drivers != 0 && code.pointers.of(one) == drivers;
}

auto meaning_of(const Access& one) {
  return std::tie(one.strength, one.is_atomic, one.only_reads, one.is_narrow, one.observes,
                  one.waits, one.releases, one.sets_flag, one.may_signal);
}

}  // namespace

Accesses::Accesses(const std::vector<const ir::Analysis*>& functions) {
  for (const ir::Analysis* code : functions) {
    for (const ir::Instruction& one : code->function.instructions) survey(one, *code);
  }
}

void Accesses::survey(const ir::Instruction& instruction, const ir::Analysis& code) {
  if (instruction.order > Order::volatile_ && is_of_grid_barrier(instruction, code)) return;
  has_fence_ |= instruction.releases();
  span_clusters_ |= reaches_other_blocks(instruction);
  synchronise_finely_ |= has_fence_ || span_clusters_ || meets_part_of_a_group(instruction, code);
  if (!instruction.does(ir::kReads)) return;
  const Access access = classify_alone(instruction, code);
  has_observer_ |= access.observes;
  if (!access.waits) return;
  synchronise_finely_ |= !access.is_atomic || access.only_reads;
  awaited_ |= code.pointers.of(instruction);
  if (access.strength == Strength::strong) polled_ |= code.pointers.of(instruction);
}

Access Accesses::classify(const ir::Instruction& instruction, const ir::Analysis& code) const {
  Access access = classify_alone(instruction, code);
  if (!instruction.does(ir::kWrites)) return access;
  const ir::PointerSources::Set target = code.pointers.of(instruction);
  if (access.strength == Strength::signal && (target & polled_) != 0) {
    access.strength = Strength::strong;
  }
  // Textbooks also release a lock by a plain store after a fence.
  const bool is_flag = instruction.opcode == Opcode::st && (target & awaited_) != 0;
  access.sets_flag = is_flag && access.strength != Strength::plain;
  access.may_signal =
      access.sets_flag || (can_hand_over() && (access.strength != Strength::plain || is_flag));
  return access;
}

unsigned Accesses::add(const Access& access) {
  // Past this, an access takes the number, and so the line, of an earlier one that means the same.
  if (!are_distinct()) {
    for (std::size_t number = all_.size(); number-- > 0;) {
      if (meaning_of(all_[number]) == meaning_of(access)) return number;
    }
  }
  all_.push_back(access);
  return all_.size() - 1;
}

}  // namespace gpulab::sim
