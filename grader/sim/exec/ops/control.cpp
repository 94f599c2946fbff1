// Branches, calls, barriers and fences.
#include "sim/checks/convergence.h"
#include "sim/exec/block_scheduler.h"
#include "sim/exec/collectives.h"
#include "sim/exec/ops/basics.h"
#include "sim/exec/ops/lowering.h"
#include "sim/exec/ops/vector_primitives.h"

namespace gpulab::sim {
namespace {

struct BranchTest {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    warp.taken = Vectors<kUnit>::true_lanes(warp.lanes<u32>(op.slots[0]));
  }
};

void test_marked_branch(const Op& op, Warp& warp) {
  report_use(op, warp, op.slots[0], "decides a branch");
  op.run(op, warp);
}

void lower_branch(Emitter& e) { e.branch_to(e.operand(0)); }

void lower_branch_table(Emitter& e) {
  e.has("idx");
  const Value index = e.read(0, kB32);
  const auto targets = e.parts(1);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Lanewise equal = rare([](u32 a, u32 b) { return as_predicate(a == b); });
    e.branch_to(targets[i], e.apply(equal, {index, e.constant(i)}));
  }
}

void lower_return(Emitter& e) {
  e.end_block(e.in_kernel() || e.instruction().opcode == "exit" ? Exit::stop : Exit::leave);
}

void stop_at_trap(const Op& op, Warp& warp) {
  warp.machine.halt(Fault::trap,
                    describe_stop(warp.witness(op, first_lane(warp.active)),
                                  "a thread executes `trap`, which aborts the kernel"));
}

void lower_trap(Emitter& e) {
  e.emit(stop_at_trap, {}, {});
  e.end_block(Exit::stop);
}

std::vector<Extent> extents_of(Emitter& e, std::span<const ptx::Operand> variables) {
  std::vector<Extent> extents;
  for (const ptx::Operand& variable : variables) {
    const auto place = e.frame().find(variable.name);
    if (!place || place->part != FrameLayout::parameters) e.refuse();
    extents.push_back(place->extent);
  }
  return extents;
}

void lower_call(Emitter& e) {
  const bool has_results = e.operand(0).kind == ptx::Operand::list;
  const std::size_t at = has_results ? 1 : 0;
  const ptx::Operand& callee = e.operand(at);
  std::span<const ptx::Operand> results;
  std::span<const ptx::Operand> arguments;
  if (has_results) results = e.operand(0).parts;
  if (at + 1 < e.instruction().operands.size()) arguments = e.operand(at + 1).parts;

  Draft& draft = e.draft();
  const bool indirect = callee.kind == ptx::Operand::reg;
  bool known = indirect;
  for (const ptx::Function& function : draft.module.functions) {
    if (function.is_defined && !function.is_kernel && (indirect || function.name == callee.name)) {
      draft.require_routine(function);
      known = true;
    }
  }
  if (!known) {
    if (!lower_builtin_call(e, callee.name, arguments, results)) e.refuse();
    return;
  }
  draft.program.calls.push_back({extents_of(e, arguments), extents_of(e, results)});
  e.end_block(Exit::call, nullptr, {e.read(callee, kB64)}, {}, draft.program.calls.size() - 1);
}

void only_meet(const Op& /*op*/, Warp& /*warp*/) {}

// Barriers for part of a block take a thread count, and are not supported.
void lower_barrier(Emitter& e) {
  const std::size_t operands = e.instruction().operands.size();
  if (e.has("warp")) return e.end_block(Exit::collective, only_meet, {e.read(0, kB32)});
  if (!e.has("red")) {
    if (operands != 1) e.refuse();
    return e.end_block(Exit::barrier);
  }
  const auto how = e.which({"popc", "and", "or"});
  if (!how || operands != 3) e.refuse();
  static constexpr std::array kVotes{BarrierVote::count, BarrierVote::all, BarrierVote::any};
  const Value result = e.draft().fresh(false);
  e.end_block(Exit::barrier, nullptr, {e.read(2, kPredicate)}, {result},
              static_cast<u32>(kVotes[*how]));
  e.write(0, e.type(), result);
}

void publish_writes(const Op& /*op*/, Warp& warp) {
  warp.machine.ordering.fence(warp.block->order);
}

void lower_fence(Emitter& e) {
  e.which({"acq_rel", "acquire", "release"});
  emit_fence(e);
}

void lower_nothing(Emitter& e) { e.which({"L1", "L2"}); }

}  // namespace

void emit_branch_test(Emitter& e, Value condition) {
  e.emit(fastest<BranchTest>(), {condition}, {});
  e.on_marked(test_marked_branch);
}

void emit_fence(Emitter& e) {
  e.draft().program.has_fence = true;
  e.emit(publish_writes, {}, {});
}

Rules control_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"bra", lower_branch},
      {"brx", lower_branch_table},
      {"ret", lower_return},
      {"exit", lower_return},
      {"trap", lower_trap},
      {"call", lower_call},
      {"bar", lower_barrier},
      {"barrier", lower_barrier},
      {"membar", lower_fence},
      {"fence", lower_fence},
      {"nanosleep", lower_nothing},
      {"prefetch", lower_nothing},
      {"prefetchu", lower_nothing},
  });
  return kRules;
}

}  // namespace gpulab::sim
