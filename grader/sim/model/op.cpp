#include "sim/model/op.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <map>

#include "chip/chip.h"

namespace gpulab::sim::model {
namespace {

// The low nine bits of an instruction, named as NVIDIA's disassembler names them.
// clang-format off
enum Opcode : std::uint16_t {
  MOV = 0x002, SEL = 0x007, FSEL = 0x008, FMNMX = 0x009, FSETP = 0x00b, ISETP = 0x00c,
  IADD3 = 0x010, LEA = 0x011, LOP3 = 0x012, IABS = 0x013, PRMT = 0x016, SHF = 0x019, PLOP3 = 0x01c,
  FMUL = 0x020, FADD = 0x021, FFMA = 0x023, IMAD = 0x024, IMAD_WIDE = 0x025, IMAD_HI = 0x027,
  DMUL = 0x028, DADD = 0x029, DSETP = 0x02a, DFMA = 0x02b,
  IMMA = 0x037, LDSM = 0x03b, HMMA = 0x03c, F2FP = 0x03e, DMMA = 0x03f, STSM = 0x044,
  I2FP = 0x045, VIADDMNMX = 0x046, VIMNMX = 0x048,
  FLO = 0x100, BREV = 0x101, F2F = 0x104, F2I = 0x105, I2F = 0x106, FRND = 0x107, MUFU = 0x108,
  POPC = 0x109, F2F_64 = 0x110, F2I_64 = 0x111, I2F_64 = 0x112, FRND_64 = 0x113,
  DEPBAR = 0x11a, BAR = 0x11d,
  CALL = 0x144, BRA = 0x147, BRX = 0x149, EXIT = 0x14d, RET = 0x150,
  TEX = 0x160, TLD4 = 0x163, TLD = 0x166, TXD = 0x16c,
  LD = 0x180, LDG = 0x181, LDC = 0x182, LDL = 0x183, LDS = 0x184,
  ST = 0x185, STG = 0x186, STL = 0x187, STS = 0x188, SHFL = 0x189,
  ATOM = 0x18a, ATOM_CAS = 0x18b, ATOMS = 0x18c, ATOMS_CAS = 0x18d, REDG = 0x18e,
  SULD = 0x199, SUST = 0x19d,
  ATOMG_FLOAT = 0x1a3, REDG_FLOAT = 0x1a6, ATOMG = 0x1a8, ATOMG_CAS = 0x1a9,
  LDGSTS = 0x1ae, LDGDEPBAR = 0x1af, REDUX = 0x1c4,
  HGMMA = 0x1f0, IGMMA = 0x1f1, QGMMA = 0x1f3,
};
// clang-format on

struct OpClass {
  Role role = Role::other;
  Unit pipe = Unit::issue;
};

// What is not listed takes an issue slot and nothing else.
constexpr std::array<OpClass, 512> kClasses = [] {
  std::array<OpClass, 512> classes{};
  const auto add = [&](OpClass kind, std::initializer_list<Opcode> opcodes) {
    for (const Opcode opcode : opcodes) classes[opcode] = kind;
  };
  add({Role::other, Unit::logic}, {MOV, SEL, FSEL, FMNMX, FSETP, ISETP, IADD3, LEA, LOP3, IABS,
                                   PRMT, SHF, PLOP3, F2FP, I2FP, VIADDMNMX, VIMNMX});
  add({Role::other, Unit::multiply}, {IMAD, IMAD_WIDE, IMAD_HI});
  add({Role::other, Unit::special},
      {FLO, BREV, F2F, F2I, I2F, FRND, MUFU, POPC, F2F_64, F2I_64, I2F_64, FRND_64});
  add({Role::other, Unit::fp64}, {DSETP});
  add({Role::arithmetic, Unit::fp32}, {FMUL, FADD, FFMA});
  add({Role::arithmetic, Unit::fp64}, {DMUL, DADD, DFMA});
  add({Role::product, Unit::tensor}, {IMMA, HMMA, DMMA, HGMMA, IGMMA, QGMMA});
  add({Role::load}, {LD, LDG, LDC, LDL, LDS, LDSM});
  add({Role::store}, {ST, STG, STL, STS, STSM});
  add({Role::load}, {TEX, TLD4, TLD, TXD, SULD});
  add({Role::store}, {SUST});
  add({Role::atomic},
      {ATOM, ATOM_CAS, ATOMS, ATOMS_CAS, REDG, ATOMG_FLOAT, REDG_FLOAT, ATOMG, ATOMG_CAS});
  add({Role::async_copy}, {LDGSTS});
  add({Role::async_commit}, {LDGDEPBAR});
  add({Role::async_wait}, {DEPBAR});
  add({Role::shuffle, Unit::l1_data}, {SHFL, REDUX});
  add({Role::barrier}, {BAR});
  add({Role::branch}, {BRA, BRX, EXIT, RET});
  add({Role::call}, {CALL});
  return classes;
}();

std::size_t target_of(const MachineWord& word, std::size_t index) {
  // The distance from the next instruction, in four-byte units, lies in two pieces.
  const std::int64_t distance = static_cast<std::int64_t>(word.low) >> 34 << 8 | word.bits(16, 8);
  return index + 1 + distance / 4;
}

Op decode(const MachineWord& word, std::size_t index) {
  constexpr unsigned kAlways = 7;
  constexpr unsigned kIfDiverged = 2;
  constexpr std::array<unsigned, 8> kBytes = {1, 1, 2, 2, 4, 8, 16, 16};
  const auto opcode = static_cast<std::uint16_t>(word.bits(0, 9));
  Op op{.role = kClasses[opcode].role,
        .pipe = kClasses[opcode].pipe,
        .opcode = opcode,
        .is_local = opcode == LDL || opcode == STL,
        .is_wide = opcode == IMAD_WIDE || opcode == IMAD_HI,
        .is_guarded = word.bits(12, 4) != kAlways,
        .stall = word.bits(105, 4),
        .waits = word.bits(116, kScoreboards),
        .result = word.bits(110, 3)};
  if (opcode >= LD && opcode <= STS) op.bytes = kBytes[word.bits(73, 3)];
  if (opcode == BRA || opcode == CALL) op.target = target_of(word, index);
  if (opcode == BRX) op.target = Op::kAnywhere;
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
