#include "sim/ir/polls.h"

#include <map>
#include <set>

namespace gpulab::sim::ir {
namespace {

using Registers = std::vector<std::uint32_t>;

void append_inputs(Registers& registers, const Instruction& instruction) {
  for (const std::uint32_t reg : instruction.registers_read()) registers.push_back(reg);
}

bool reads_others(const Instruction& one) {
  return one.does(kReads) && one.does(kResult) && one.space != Space::param &&
         one.space != Space::local && one.space != Space::constant;
}

bool asks_for_fresh_value(const Instruction& one) {
  return reads_others(one) && (one.order != Order::weak || one.bypasses_l1);
}

// What the ends of loops depend on. A device function's result may end a loop of its caller's, and
// one thread often polls for its block and hands the value on in a shared variable.
Slice sources_of_loop_exits(const Function& function, const RegisterUses& uses,
                            const FlowGraph& flow) {
  Registers roots;
  for (const Instruction& one : function.instructions) {
    const bool returns = !function.is_kernel && one.space == Space::param && one.does(kWrites);
    if (returns || flow.exits_loop(one)) append_inputs(roots, one);
  }
  const auto variable_of = [&](const Instruction& one) {
    const bool is_shared = one.space == Space::shared && one.address() != nullptr;
    return is_shared ? uses.root_of(one.address()->parts[0]).name : "";
  };
  std::unordered_set<std::string> variables;
  for (const Instruction* one : uses.sources_of(roots, is_computation)) {
    variables.insert(variable_of(*one));
  }
  variables.erase("");
  for (const Instruction& one : function.instructions) {
    if (one.does(kWrites) && variables.contains(variable_of(one))) append_inputs(roots, one);
  }
  return uses.sources_of(roots, is_computation);
}

// A shared word that is read once, to serve as a loop's bound, is data and no flag:
//
//   if (lane == 0) ends[warp] = starts[row + 1];   // `ends` is volatile
//   for (int i = start, end = ends[warp]; i < end; i += 32) ...
bool is_only_a_bound(const Instruction& load, const RegisterUses& uses, const FlowGraph& flow) {
  const auto own_loop = flow.loop_of(load);
  const auto is_outside = [&](FlowGraph::Node node) { return !flow.is_in_loop(node, *own_loop); };
  const auto may_lead_to_another_read = [&](const Instruction* user) {
    if (user->does(kWrites) && user->space != Space::global) return true;
    if (!own_loop || !flow.exits_loop(*user)) return false;
    const FlowGraph::Node node = flow.node_of(*user);
    return flow.is_in_loop(flow.node_of(load), *flow.loop_of(*user)) ||
           (!is_outside(node) && std::ranges::any_of(flow.successors(node), is_outside));
  };
  return load.space == Space::shared && load.order == Order::volatile_ &&
         std::ranges::none_of(uses.users_of(load, is_computation), may_lead_to_another_read);
}

// What addresses and stored values depend on.
Slice sources_of_data(const Function& function, const RegisterUses& uses) {
  Registers roots;
  for (const Instruction& one : function.instructions) {
    if (one.does(kReads | kWrites)) append_inputs(roots, one);
  }
  return uses.sources_of(roots, is_computation);
}

using Nodes = std::set<FlowGraph::Node>;

Nodes nodes_that_trap(const Function& function, const FlowGraph& flow) {
  Nodes nodes;
  for (const Instruction& one : function.instructions) {
    if (one.opcode == Opcode::trap && !one.guard) nodes.insert(flow.node_of(one));
  }
  return nodes;
}

// In a spin loop each pass is like the last, as far as the way out is concerned:
//
//   while (atomicCAS(lock, 0, 1) != 0) __nanosleep(pause *= 2);
//
// `pause` differs from pass to pass, but the exit does not depend on it. So the loop's exits are
// followed back through its own instructions. That must meet no value from an earlier pass, no
// clock, and no read whose operands come from another read; and the loop must do no other work.
// A count of tries that ends in a trap is no way out: it only turns a hang into a crash.
class SpinLoop {
 public:
  SpinLoop(const Instructions& body, const RegisterUses& uses, const FlowGraph& flow,
           const Nodes& traps)
      : body_(body), members_(body.begin(), body.end()), uses_(uses), flow_(flow), traps_(traps) {}

  // Empty if this is no spin loop.
  Instructions polls() {
    for (const Instruction* one : body_) {
      if (is_way_out(*one) && inputs_of(*one, 0) == Value::changing) return {};
    }
    const auto works = [&](const Instruction* one) {
      const Pipe pipe = facts_of(one->opcode).pipe;
      return pipe == Pipe::barrier || pipe == Pipe::call ||
             (one->does(kWrites) && !values_.contains(one));
    };
    return std::ranges::any_of(body_, works) ? Instructions() : polls_;
  }

 private:
  enum class Value { fixed, polled, changing };
  static constexpr int kLongestChain = 64;

  bool is_way_out(const Instruction& one) const {
    if (!flow_.exits_loop(one) || one.opcode == Opcode::trap) return false;
    return std::ranges::any_of(flow_.successors(flow_.node_of(one)), [&](FlowGraph::Node next) {
      return !flow_.is_in_loop(next, *flow_.loop_of(one)) && !traps_.contains(next);
    });
  }

  Value inputs_of(const Instruction& user, int depth) {
    Value value = Value::fixed;
    for (const std::uint32_t reg : user.registers_read()) {
      for (const Instruction* writer : uses_.writers(reg)) {
        if (members_.contains(writer)) value = std::max(value, result_of(*writer, depth + 1));
      }
    }
    return value;
  }

  Value result_of(const Instruction& writer, int depth) {
    // While it is being worked out, meeting it again means that the loop carries it.
    const auto [known, is_new] = values_.try_emplace(&writer, Value::changing);
    if (!is_new) return known->second;
    if (depth > kLongestChain || std::ranges::any_of(writer.operands, is_clock)) {
      return Value::changing;
    }
    Value value = inputs_of(writer, depth);
    if (reads_others(writer)) {
      polls_.push_back(&writer);
      value = value == Value::fixed ? Value::polled : Value::changing;
    }
    return values_[&writer] = value;
  }

  const Instructions& body_;
  const Slice members_;
  const RegisterUses& uses_;
  const FlowGraph& flow_;
  const Nodes& traps_;
  std::unordered_map<const Instruction*, Value> values_;
  Instructions polls_;
};

std::vector<Instructions> innermost_loops(const Function& function, const FlowGraph& flow) {
  std::map<FlowGraph::Node, Instructions> bodies;
  for (const Instruction& one : function.instructions) {
    if (const auto loop = flow.loop_of(one)) bodies[*loop].push_back(&one);
  }
  std::vector<Instructions> innermost;
  for (auto& [header, body] : bodies) {
    if (flow.is_innermost(header)) innermost.push_back(std::move(body));
  }
  return innermost;
}

}  // namespace

Polls::Polls(const Function& function, const RegisterUses& uses, const FlowGraph& flow) {
  const Nodes traps = nodes_that_trap(function, flow);
  for (const Instructions& body : innermost_loops(function, flow)) {
    for (const Instruction* poll : SpinLoop(body, uses, flow, traps).polls()) {
      found_[poll] = Polling::spun;
    }
  }
  if (std::ranges::none_of(function.instructions, asks_for_fresh_value)) return;

  const Slice ends_loops = sources_of_loop_exits(function, uses, flow);
  const Slice is_data = sources_of_data(function, uses);
  Instructions polled;
  Instructions others;
  // The tail of a queue that atomics fill is rightly read just once.
  const bool may_have_queue =
      std::ranges::any_of(function.instructions, [](const Instruction& one) {
        return facts_of(one.opcode).pipe == Pipe::atomic && one.space != Space::global;
      });
  for (const Instruction& one : function.instructions) {
    if (!asks_for_fresh_value(one)) continue;
    const bool is_polled =
        ends_loops.contains(&one) && (may_have_queue || !is_only_a_bound(one, uses, flow));
    (is_polled ? polled : others).push_back(&one);
  }
  for (const Instruction* poll : polled) found_.try_emplace(poll, Polling::polled);
  // A loop's first poll often stands before it. No real kernel has more loops of polls than this.
  constexpr std::size_t kMostCompared = 256;
  polled.resize(std::min(polled.size(), kMostCompared));
  for (const Instruction* read : others) {
    const auto is_twin = [&](const Instruction* poll) {
      return uses.have_same_address(*poll, *read);
    };
    if (std::ranges::any_of(polled, is_twin)) {
      found_.try_emplace(read, Polling::polled);
    } else if (!is_data.contains(read)) {
      found_.try_emplace(read, Polling::tested);
    }
  }
}

Polling Polls::of(const Instruction& read) const {
  const auto found = found_.find(&read);
  return found == found_.end() ? Polling::none : found->second;
}

bool only_reads(const Instruction& atomic, const RegisterUses& uses) {
  if (atomic.opcode != Opcode::atom || atomic.operands.size() < 3) return false;
  const Operand& value = uses.root_of(atomic.operands[2]);
  if (atomic.has(Modifier::cas)) return value == uses.root_of(atomic.operands.back());
  const bool ignores_zero = atomic.has(Modifier::add) || atomic.has(Modifier::or_);
  return ignores_zero && value.is_literal() && value.value == 0;
}

}  // namespace gpulab::sim::ir
