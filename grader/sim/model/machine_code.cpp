#include "sim/model/machine_code.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

namespace gpulab::sim::model {
namespace {

constexpr unsigned kDeepestLoop = 16;

// A call into ptxas's own library, for a quotient or a root of unusual operands.
bool is_slow_path(const Op& op, const std::vector<Step>& steps) {
  return op.role == Role::call && steps[op.step].role != Role::call;
}

std::vector<bool> reachable_ops(const std::vector<Op>& ops, const std::vector<Step>& steps) {
  std::vector<bool> reached(ops.size());
  std::vector<std::size_t> starts = {0};
  bool jumps_anywhere = false;
  while (!starts.empty()) {
    std::size_t at = starts.back();
    starts.pop_back();
    for (; at < ops.size() && !reached[at]; ++at) {
      const Op& op = ops[at];
      reached[at] = true;
      jumps_anywhere |= op.target == Op::kAnywhere;
      if (op.changes_course() && !is_slow_path(op, steps)) starts.push_back(op.target);
      if (op.role == Role::branch && !op.is_guarded) break;
    }
  }
  if (jumps_anywhere) reached.assign(ops.size(), true);
  return reached;
}

double lower_median(std::vector<double>& values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// How many principal ops one execution takes; 0 if that varies.
double ops_for(const Step& step) {
  if (step.instruction->opcode == ir::Opcode::wmma_load ||
      step.instruction->opcode == ir::Opcode::wmma_store)
    return 0;
  if (step.instruction->opcode == ir::Opcode::wmma_mma) {
    return step.instruction->has_type({ir::Type::tf32, 32}) ? 4 : 2;
  }
  const bool is_constant = step.instruction->space == Space::constant;
  return step.role == Role::branch || step.widened_to != 0 || is_constant ? 0 : 1;
}

unsigned bytes_of(const ir::Instruction& access) {
  const std::vector<ir::Type> types = access.types;
  return types.empty() ? 0 : types.front().bytes() * access.vector_length();
}

}  // namespace

MachineCode::MachineCode(std::vector<Op> ops, Code& code)
    : ops_(std::move(ops)), steps_(code.steps()) {
  find_blocks();
  find_loops();
  mark_merges(code);
  find_witnesses();
}

void MachineCode::find_blocks() {
  std::vector<bool> starts(ops_.size() + 1);
  starts.back() = true;
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    if (ops_[i].changes_course() || ops_[i].role == Role::barrier) starts[i + 1] = true;
    if (ops_[i].target < ops_.size()) starts[ops_[i].target] = true;
  }
  const std::vector<bool> reached = reachable_ops(ops_, steps_);
  for (std::size_t begin = 0, end = 1; end <= ops_.size(); ++end) {
    if (!starts[end]) continue;
    const Op& last = ops_[end - 1];
    const bool is_rare = begin > 0 && is_slow_path(last, steps_) &&
                         ops_[begin - 1].role == Role::branch && ops_[begin - 1].step == last.step;
    if (reached[begin] && !is_rare) blocks_.push_back({begin, end});
    begin = end;
  }
}

void MachineCode::find_loops() {
  std::map<std::size_t, std::size_t> ends;  // of the loop that starts at each op
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    const Op& last = ops_[blocks_[i].end - 1];
    if (last.role == Role::branch && last.target < blocks_[i].end) ends[last.target] = i + 1;
  }
  loops_ = {{0, blocks_.size()}};
  std::size_t open = 0;
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    while (loops_[open].end <= i) open = loops_[open].parent;
    const auto end = ends.find(blocks_[i].begin);
    if (end != ends.end() && loops_[open].depth < kDeepestLoop) {
      loops_.push_back({i, std::min(end->second, loops_[open].end), open, loops_[open].depth + 1});
      open = loops_.size() - 1;
    }
    blocks_[i].loop = open;
  }
}

void MachineCode::mark_merges(Code& code) const {
  // Of the ops that move the most bytes in the deepest loop.
  std::vector<std::map<std::pair<unsigned, unsigned>, unsigned>> bytes_at(steps_.size());
  for (const Block& block : blocks_) {
    for (std::size_t i = block.begin; i < block.end; ++i) {
      const Op& op = ops_[i];
      if (op.form == Form::lane_count) code.step(op.step).counts_lanes = true;
      if (op.form == Form::lane_vote && steps_[op.step].role == Role::atomic) {
        code.step(op.step).is_combined = true;
      }
      if (!is_principal(op) || op.is_local || (op.role != Role::load && op.role != Role::store)) {
        continue;
      }
      bytes_at[op.step][{loops_[block.loop].depth, op.bytes}] += op.bytes;
    }
  }
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const ir::Instruction& instruction = *steps_[i].instruction;
    const Space space = instruction.space;
    if ((instruction.opcode != ir::Opcode::ld && instruction.opcode != ir::Opcode::st) ||
        (space != Space::shared && space != Space::global)) {
      continue;
    }
    std::array<unsigned, 3> best{};
    for (const auto& [place, bytes] : bytes_at[i]) {
      best = std::max(best, {place.first, bytes, place.second});
    }
    // Inline assembly can put several instructions on a line, which the table cannot tell apart.
    const auto shares_line = [&](std::size_t other) {
      return other < steps_.size() && steps_[other].instruction->ptx_line == instruction.ptx_line;
    };
    if (shares_line(i - 1) || shares_line(i + 1)) continue;
    code.step(i).is_absorbed = bytes_at[i].empty();
    code.step(i).widened_to = best[2] > bytes_of(instruction) ? best[2] : 0;
  }
}

// Each op of a block is a witness to how often the block ran: its step's count, over the number of
// copies that ptxas made of that step. Say a load ran 103 times, and has four copies in an unrolled
// loop and one in the loop for what is left over. Its home is the first loop, where it votes for
// 103 / 4 turns; in the second it votes for none. An op that does its step's real work is a sure
// witness, and where a block has one, ops such as address arithmetic get no vote.
void MachineCode::find_witnesses() {
  // For each step and loop: its principal ops under 0, and the others by opcode.
  std::map<std::pair<std::size_t, std::size_t>, std::map<unsigned, double>> tallies;
  const auto is_sure = [&](const Op& op) {
    const bool is_spill = op.is_local && steps_[op.step].instruction->space != Space::local;
    return is_principal(op) && !is_spill && ops_for(steps_[op.step]) > 0;
  };
  for (const Block& block : blocks_) {
    for (std::size_t i = block.begin; i < block.end; ++i) {
      ++tallies[{ops_[i].step, block.loop}][is_sure(ops_[i]) ? 0 : ops_[i].opcode + 1];
    }
  }
  const auto rank_of = [&](std::size_t step, std::size_t loop) {
    const std::map<unsigned, double>& tally = tallies.at({step, loop});
    if (tally.contains(0)) {
      return Rank{true, loops_[loop].depth, tally.at(0) / ops_for(steps_[step])};
    }
    double rarest = tally.begin()->second;
    for (const auto& [opcode, count] : tally) rarest = std::min(rarest, count);
    return Rank{false, loops_[loop].depth, rarest};
  };
  std::vector<Home> homes(steps_.size());
  for (const auto& [place, tally] : tallies) {
    const Rank rank = rank_of(place.first, place.second);
    Home& home = homes[place.first];
    if (rank > home.rank) home = {rank};
    if (rank == home.rank) home.copies += rank.copies;
  }
  for (const Block& block : blocks_) {
    std::vector<Witness>& witnesses = witnesses_.emplace_back();
    bool has_sure = false;
    for (std::size_t i = block.begin; i < block.end; ++i) {
      const Op& op = ops_[i];
      const bool is_home = rank_of(op.step, block.loop) == homes[op.step].rank;
      witnesses.push_back(
          {op.step, is_home ? homes[op.step].copies : 0, is_sure(op) && !op.is_guarded});
      has_sure |= witnesses.back().is_sure;
      if (is_home && witnesses.back().is_sure)
        loops_[block.loop].unrolled = homes[op.step].rank.copies;
    }
    if (has_sure) std::erase_if(witnesses, [](const Witness& one) { return !one.is_sure; });
  }
}

bool MachineCode::guesses_at(const std::vector<double>& runs) const {
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    const auto ops = std::span(ops_).subspan(blocks_[i].begin, blocks_[i].end - blocks_[i].begin);
    if (runs[i] > 0 && std::ranges::contains(ops, Form::unknown, &Op::form)) return true;
  }
  return false;
}

std::vector<double> MachineCode::block_runs(const std::vector<double>& step_runs) const {
  std::vector<double> runs;
  std::vector<double> votes;
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    votes.clear();
    for (const auto& [step, copies, is_sure] : witnesses_[i]) {
      votes.push_back(copies > 0 ? step_runs[step] / copies : 0);
    }
    runs.push_back(lower_median(votes));
  }
  // Work that was lifted out of a loop votes too high. No block runs more often than its loop.
  std::vector<double> turns(loops_.size());
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    if (witnesses_[i].front().is_sure)
      turns[blocks_[i].loop] = std::max(turns[blocks_[i].loop], runs[i]);
  }
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    const Block& block = blocks_[i];
    const std::size_t closing = ops_[blocks_[loops_[block.loop].end - 1].end - 1].step;
    const std::size_t bound = block.loop == 0 ? steps_[ops_[block.end - 1].step].entry : closing;
    runs[i] = std::min(runs[i], step_runs[bound]);
    if (block.loop != 0 && turns[block.loop] > 0) runs[i] = std::min(runs[i], turns[block.loop]);
  }
  return runs;
}

}  // namespace gpulab::sim::model
