#include "sim/model/op.h"

#include <algorithm>
#include <array>
#include <map>

#include "chip/chip.h"
#include "sim/model/machine_opcodes.h"

namespace gpulab::sim::model {
namespace {

constexpr double kWideMultiplySlots = 3;  // it reads four registers, and writes two

std::size_t target_of(const MachineWord& word, std::size_t index) {
  // The distance from the next instruction, in four-byte units, lies in two pieces.
  const std::int64_t distance = static_cast<std::int64_t>(word.low) >> 34 << 8 | word.bits(16, 8);
  return index + 1 + distance / 4;
}

// The forms of an opcode that the model tells apart.
Form form_of(const MachineWord& word) {
  constexpr unsigned kCountsLanes = 0xb;
  constexpr unsigned kWholeDevice = 2;
  constexpr unsigned kTests = 2;
  const unsigned opcode = word.bits(0, 9);
  if (opcode == ATOMS && word.bits(87, 4) == kCountsLanes) return Form::lane_count;
  if (opcode == UCGABAR && word.bits(10, 1) != 0) return Form::cluster_wait;
  if (opcode == MEMBAR && word.bits(76, 3) >= kWholeDevice) return Form::device_fence;
  if (opcode == WARPGROUP && word.bits(80, 1) != 0) return Form::product_wait;
  if (opcode == SYNCS && word.bits(9, 3) == kTests) return Form::arrival_test;
  return kClasses[opcode].form;
}

Op decode(const MachineWord& word, std::size_t index) {
  constexpr unsigned kAlways = 7;
  constexpr unsigned kIfDiverged = 2;
  constexpr std::array<unsigned, 8> kBytes = {1, 1, 2, 2, 4, 8, 16, 16};
  const auto opcode = static_cast<std::uint16_t>(word.bits(0, 9));
  Op op{.role = kClasses[opcode].role,
        .pipe = kClasses[opcode].pipe,
        .form = form_of(word),
        .opcode = opcode,
        .is_local = opcode == LDL || opcode == STL,
        .is_guarded = word.bits(12, 4) != kAlways,
        .stall = word.bits(105, 4),
        .waits = word.bits(116, kScoreboards),
        .result = word.bits(110, 3)};
  if (opcode >= LD && opcode <= STS) op.bytes = kBytes[word.bits(73, 3)];
  if (opcode == BRA || opcode == CALL) op.target = target_of(word, index);
  if (opcode == BRX || opcode == BRXU) op.target = Op::kAnywhere;
  if (op.form == Form::cluster_wait) op.role = Role::barrier;
  if (opcode == BRA) op.is_guarded |= word.bits(87, 4) != kAlways;
  // ptxas keeps a slow copy of each shuffle for warps that have split, and pads with `@!PT LDS`.
  const bool never_runs =
      (opcode == BRA && word.bits(32, 2) == kIfDiverged) || word.bits(12, 4) == 8 + kAlways;
  return never_runs ? Op{.pipe = opcode == LDS ? Unit::l1_data : Unit::issue,
                         .stall = op.stall,
                         .waits = op.waits}
                    : op;
}

// A scheduler's registers lie in two banks, odd and even, and each gives one operand a cycle. An
// operand that the previous instruction marked for reuse needs no read.
class RegisterBanks {
 public:
  // The cycles that a float32 instruction takes to issue.
  unsigned read(const MachineWord& word) {
    const std::array<unsigned, 3> operands = operands_of(word);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const bool is_repeat = std::count(operands.begin(), operands.begin() + i, operands[i]) > 0;
      if (operands[i] != kNone && operands[i] != kept_[i] && !is_repeat)
        ++backlog_[operands[i] % 2];
      kept_[i] = word.bits(122 + i, 1) != 0 ? operands[i] : kNone;
    }
    // A bank that was idle has read one operand ahead.
    const int cycles = std::max({1, backlog_[0], backlog_[1]});
    for (int& backlog : backlog_) backlog = std::max(backlog - cycles, -1);
    return cycles;
  }

 private:
  static constexpr unsigned kNone = 255;  // RZ, or a constant

  static std::array<unsigned, 3> operands_of(const MachineWord& word) {
    const unsigned second = word.bits(9, 3) == 1 ? word.bits(32, 8) : kNone;
    return {word.bits(24, 8), second, word.bits(0, 9) == FFMA ? word.bits(64, 8) : kNone};
  }

  std::array<unsigned, 3> kept_{kNone, kNone, kNone};
  std::array<int, 2> backlog_{};
};

std::vector<Op> decode_ops(const std::vector<MachineWord>& words, const Code& code) {
  std::map<std::uint32_t, std::size_t> steps;
  for (std::size_t i = 0; i < code.steps().size(); ++i) {
    const std::uint32_t line = code.steps()[i].instruction->ptx_line;
    // Inline assembly can put several instructions on one line.
    if (line != 0 && (code.steps()[i].role != Role::other || !steps.contains(line)))
      steps[line] = i;
  }
  std::vector<Op> ops;
  RegisterBanks banks;
  for (const MachineWord& word : words) {
    Op& op = ops.emplace_back(decode(word, ops.size()));
    if (op.pipe == Unit::fp32) op.slots = banks.read(word);
    if (op.form == Form::wide_multiply) op.slots = kWideMultiplySlots;
    const auto step = steps.lower_bound(word.ptx_line);
    if (step != steps.end()) op.step = step->second;
    if (op.target >= words.size() && op.target != Op::kAnywhere) op.target = Op::kExit;
  }
  return ops;
}

std::vector<Op> guess_ops(const Code& code) {
  std::vector<Op> ops;
  for (const Step& step : code.steps()) {
    Op op{.role = step.role,
          .form = Form::unknown,
          .step = ops.size(),
          .is_guarded = step.instruction->guard.has_value(),
          .stall = 2,
          .waits = step.role == Role::load ? 0U : 1U,
          .result = step.role == Role::load ? 0U : kScoreboards};
    if (step.role == Role::arithmetic)
      op.pipe = step.arithmetic.is_double ? Unit::fp64 : Unit::fp32;
    if (op.pipe == Unit::fp32) op.slots = chip().fp32_cycles / chip().issue_cycles;
    if (step.role == Role::product) op.pipe = Unit::tensor;
    if (step.instruction->opcode == ir::Opcode::bra) op.target = step.target;
    if (step.instruction->opcode == ir::Opcode::brx || step.role == Role::call)
      op.target = Op::kAnywhere;
    ops.push_back(op);
  }
  return ops;
}

}  // namespace

std::vector<Op> ops_of(const std::vector<MachineWord>& words, const Code& code) {
  return words.empty() ? guess_ops(code) : decode_ops(words, code);
}

}  // namespace gpulab::sim::model
