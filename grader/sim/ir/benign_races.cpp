#include "sim/ir/benign_races.h"

namespace gpulab::sim::ir {
namespace {

bool varies_in_block(const Operand& operand, const Analysis& code) {
  if (operand.kind == Operand::reg) return (code.variation[operand.index] & ~kWithBlock) != 0;
  return std::ranges::any_of(operand.parts,
                             [&](const Operand& part) { return varies_in_block(part, code); });
}

class StaleValue {
 public:
  StaleValue(const Instruction& load, const Analysis& code)
      : load_(load), code_(code), users_(code.uses.users_of(load, is_computation)) {}

  bool is_tolerated() const {
    const Instructions guarded = guarded_atomics();
    const auto checks = [&](const Instruction* one) {
      return one->has(Modifier::cas) && is_on_same_array(*one) && code_.uses.is_result_used(*one);
    };
    if (std::ranges::any_of(users_, checks) || std::ranges::any_of(guarded, checks)) return true;
    return !reaches_memory() && std::ranges::any_of(guarded, [&](const Instruction* atomic) {
      return decides_afresh(*atomic);
    });
  }

 private:
  // An atomic may also be inside a function that is called.
  bool is_on_same_array(const Instruction& one) const {
    if (one.opcode == Opcode::call) return !one.operands.empty() && !calls_the_driver(one);
    return facts_of(one.opcode).pipe == Pipe::atomic && code_.pointers.may_share_array(one, load_);
  }

  static bool calls_the_driver(const Instruction& call) {
    return std::ranges::any_of(call.operands, [](const Operand& callee) {
      return callee.name == "vprintf" || callee.name == "__assertfail";
    });
  }

  // Those that some outcomes of a branch on the value lead to and others do not, before the load
  // is made again.
  Instructions guarded_atomics() const {
    Instructions atomics;
    for (const Instruction& one : code_.function.instructions) {
      if (is_on_same_array(one)) atomics.push_back(&one);
    }
    Instructions guarded;
    const FlowGraph& flow = code_.flow;
    for (const Instruction* user : users_) {
      if (user->guard && is_on_same_array(*user)) guarded.push_back(user);
      const std::vector<FlowGraph::Node>& ways = flow.successors(flow.node_of(*user));
      if (!user->does(kChangesFlow) || ways.size() != 2) continue;
      const std::vector<bool> one_way = flow.reachable(ways[0], flow.node_of(load_));
      const std::vector<bool> other_way = flow.reachable(ways[1], flow.node_of(load_));
      for (const Instruction* atomic : atomics) {
        const FlowGraph::Node node = flow.node_of(*atomic);
        if (one_way[node] != other_way[node]) guarded.push_back(atomic);
      }
    }
    return guarded;
  }

  // The value itself, as against what a comparison makes of it.
  bool reaches_memory() const {
    const Slice carriers = code_.uses.users_of(load_, [](const Instruction& one) {
      return is_computation(one) && one.opcode != Opcode::setp;
    });
    return std::ranges::any_of(carriers,
                               [](const Instruction* one) { return one->does(kReads | kWrites); });
  }

  // With its answer ignored, an addition counts once too often if it is made in vain. So does an
  // exchange lose an update, in `if (mine > *largest) atomicExch(largest, mine)`.
  bool decides_afresh(const Instruction& atomic) const {
    if (atomic.opcode == Opcode::call || code_.uses.is_result_used(atomic)) return true;
    if (atomic.has(Modifier::exch)) return !is_ranked_against(atomic.operands.back());
    return atomic.has(Modifier::min) || atomic.has(Modifier::max) || atomic.has(Modifier::and_) ||
           atomic.has(Modifier::or_) || atomic.has(Modifier::cas);
  }

  bool is_ranked_against(const Operand& stored) const {
    const auto ranks = [&](const Instruction* test) {
      const bool is_equality = test->has(Modifier::eq) || test->has(Modifier::ne) ||
                               test->has(Modifier::equ) || test->has(Modifier::neu);
      return test->opcode == Opcode::setp && !is_equality;
    };
    return varies_in_block(stored, code_) && std::ranges::any_of(users_, ranks);
  }

  const Instruction& load_;
  const Analysis& code_;
  const Slice users_;
};

}  // namespace

bool tolerates_stale_value(const Instruction& load, const Analysis& code) {
  return StaleValue(load, code).is_tolerated();
}

bool store_same_constant(const Instruction& one, const Analysis& its_code, const Instruction& other,
                         const Analysis& others_code) {
  if (one.opcode != Opcode::st || other.opcode != Opcode::st) return false;
  const Operand& value = its_code.uses.root_of(one.operands.back());
  return value.is_literal() && value == others_code.uses.root_of(other.operands.back());
}

bool repeats_before(const Instruction& store, const Instruction& load, const Analysis& code) {
  const auto varies = [&](const Operand& operand) { return varies_in_block(operand, code); };
  return store.opcode == Opcode::st && std::ranges::none_of(store.operands, varies) &&
         code.flow.dominates(store, load);
}

}  // namespace gpulab::sim::ir
