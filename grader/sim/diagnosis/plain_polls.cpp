// Finds the loops that wait for a flag with a plain load. nvcc makes that load before the loop,
// and repeats it only if the loop's body has a fence or the like:
//
//   while (*flag == 0) {}     becomes     if (*flag == 0) for (;;) {}
#include <map>

#include "sim/diagnosis/causes.h"

namespace gpulab::sim::diagnosis {
namespace {

using Node = ir::FlowGraph::Node;

struct PlainPoll {
  const Instruction* load = nullptr;
  const Instruction* branch = nullptr;  // into the loop
  Node loop = 0;
};

// The loop that comes next, past any code that only prepares for it.
std::optional<Node> loop_entered_at(const ir::FlowGraph& flow, Node node) {
  constexpr int kLongestWay = 4;
  for (int step = 0; !flow.is_in_loop(node, node); ++step) {
    if (step == kLongestWay || flow.successors(node).size() != 1) return std::nullopt;
    node = flow.successors(node).front();
  }
  return node;
}

// Whether the loop can end only by a change in what `load` has read, or not at all.
bool waits_for(const ir::Analysis& code, const Instructions& body, const Instruction& load) {
  const auto repeats_it = [&](const Instruction* one) {
    return code.polls.of(*one) == ir::Polling::spun && code.uses.have_same_address(*one, load);
  };
  const auto is_in_body = [&](const Instruction* one) {
    return std::ranges::binary_search(body, one);
  };
  const auto may_end_it = [&](const Instruction* one) {
    return code.flow.exits_loop(*one) && std::ranges::any_of(inputs_of(code, *one), is_in_body);
  };
  return std::ranges::any_of(body, repeats_it) || std::ranges::none_of(body, may_end_it);
}

std::vector<PlainPoll> find_plain_polls(const ir::Analysis& code) {
  const ir::FlowGraph& flow = code.flow;
  std::map<Node, Instructions> bodies;
  for (const Instruction& one : code.function.instructions) {
    if (const auto loop = flow.loop_of(one)) bodies[*loop].push_back(&one);
  }
  std::vector<PlainPoll> polls;
  for (const Instruction& branch : code.function.instructions) {
    if (!branch.guard || !branch.does(ir::kChangesFlow)) continue;
    for (const Node way : flow.successors(flow.node_of(branch))) {
      const std::optional<Node> loop = loop_entered_at(flow, way);
      if (!loop || !flow.is_innermost(*loop)) continue;
      for (const Instruction* load :
           code.uses.sources_of(branch.registers_read(), ir::is_computation)) {
        if (ir::is_plain_load(*load) && ir::is_cached_load(*load) &&
            code.polls.of(*load) == ir::Polling::none && waits_for(code, bodies[*loop], *load)) {
          polls.push_back({load, &branch, *loop});
        }
      }
    }
  }
  return polls;
}

}  // namespace

bool closes_plain_poll(const Case& whole, const Instruction& jump) {
  const ir::Analysis& code = code_of(whole, jump);
  return std::ranges::contains(find_plain_polls(code), code.flow.loop_of(jump), &PlainPoll::loop);
}

std::optional<RaceClue> explain_plain_poll(const Case& whole, const Instruction& write,
                                           const Instruction& other) {
  const ir::Analysis& code = code_of(whole, write);
  const std::vector<PlainPoll> polls = find_plain_polls(code);
  const auto guards_the_data = [&](const PlainPoll& poll) {
    const auto sets_flag = [&](const Instruction& one) {
      return one.does(ir::kWrites) && code.pointers.may_share_array(one, *poll.load);
    };
    return find_on_path(code, {poll.branch}, is_one_of({&other})) != nullptr &&
           find_on_path(code, {&write}, sets_flag) != nullptr;
  };
  auto poll = std::ranges::find(polls, &other, &PlainPoll::load);
  if (poll == polls.end()) poll = std::ranges::find_if(polls, guards_the_data);
  if (poll == polls.end()) return std::nullopt;
  return RaceClue{.remedy = RaceClue::fresh_poll,
                  .loop = place_of(whole, *poll->branch),
                  .is_on_flag = poll->load == &other};
}

}  // namespace gpulab::sim::diagnosis
