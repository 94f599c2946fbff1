#include "judge/handicap.h"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>
#include <utility>

#include "build/program.h"
#include "sim/ir/loaded_data.h"

namespace gpulab::judge {
namespace {

using namespace sim::ir;

constexpr Type kTruth{Type::predicate, 32};

Type whole_number_like(Type type) {
  return {Type::unsigned_int, static_cast<std::uint8_t>(8 * type.bytes())};
}

Operand literal(std::int64_t value) { return {.kind = Operand::integer, .value = value}; }

Operand special(const char* name) { return {.kind = Operand::symbol, .name = name}; }

bool is_on_wide_floats(const Instruction& instruction) {
  const std::vector<Type>& types = instruction.types;
  return types.size() == 1 && types[0].kind == Type::floating && types[0].width >= 32;
}

// One such instruction can do the work of many, so it gets no chance to be spared.
bool takes_in_many(const Instruction& instruction) {
  constexpr Opcode kWide[] = {Opcode::redux, Opcode::match, Opcode::dp2a, Opcode::dp4a};
  return std::ranges::contains(kWide, instruction.opcode);
}

class Spoiler {
 public:
  Spoiler(Function& function, Handicap handicap)
      : function_(function), handicap_(handicap), loaded_(function) {}

  void spoil() {
    std::vector<std::uint32_t> moved_to;
    std::vector<Instruction> originals = std::exchange(function_.instructions, {});
    if (slips() && !originals.empty()) seed_hashes(originals.front());
    for (Instruction& instruction : originals) {
      moved_to.push_back(function_.instructions.size());
      const bool is_target = std::exchange(instruction.is_branch_target, false);
      append_spoilt(std::move(instruction));
      function_.instructions[moved_to.back()].is_branch_target = is_target;
    }
    const auto follow = [&](Operand& label) {
      if (label.kind == Operand::label) label.index = moved_to[label.index];
    };
    for (Instruction& instruction : function_.instructions) {
      for (Operand& operand : instruction.operands) {
        follow(operand);
        std::ranges::for_each(operand.parts, follow);
      }
    }
  }

 private:
  void append_spoilt(Instruction original) {
    const Pipe pipe = facts_of(original.opcode).pipe;
    if (handicap_.kind == Handicap::does_nothing) return append(original, Opcode::exit, {}, {});
    if (pipe == Pipe::product || original.opcode == Opcode::bulk_reduce) return leave_out(original);
    if (pipe == Pipe::atomic) return spoil_atomic(std::move(original));
    if (!is_beyond_it(original)) return function_.instructions.push_back(std::move(original));
    if (original.opcode == Opcode::setp && !is_strict()) return spoil_operand(std::move(original));
    spoil_result(original);
  }

  bool is_strict() const { return handicap_.kind == Handicap::only_moves; }
  bool slips() const { return handicap_.kind == Handicap::slips; }

  bool is_beyond_it(const Instruction& instruction) const {
    const Data data = loaded_.calculated_by(instruction);
    if (instruction.opcode == Opcode::setp) return data != Data::none;
    // Logic on truth values only passes on comparisons, and to spoil it too could put them right.
    if (instruction.has_type(kTruth) || instruction.operands.empty()) return false;
    if (handicap_.kind <= Handicap::cannot_combine) return data == Data::several;
    return data != Data::none || (is_on_wide_floats(instruction) &&
                                  facts_of(instruction.opcode).pipe == Pipe::arithmetic);
  }

  // The comparison is made with noise, so a test that never holds, as busy work has, still fails.
  void spoil_operand(Instruction comparison) {
    for (Operand& operand : comparison.operands | std::views::drop(1)) {
      if (operand.kind != Operand::reg || loaded_.in(operand) == Data::none) continue;
      if (!is_number(operand)) break;
      const Operand noise = scrambled(operand, comparison);
      if (slips()) {
        append(comparison, Opcode::selp, {whole_number_like(type_of(operand))},
               {noise, operand, noise, whether_it_is_spared(operand, comparison)});
      }
      operand = noise;
      break;
    }
    function_.instructions.push_back(std::move(comparison));
  }

  void spoil_result(const Instruction& original) {
    const Operand& result = original.operands[0];
    if (result.kind != Operand::reg || !is_number(result)) return invert_truths(original);
    const Operand right = fresh(type_of(result));
    function_.instructions.emplace_back(original).operands[0] = right;
    const Type bits = whole_number_like(type_of(result));
    const Operand wrong = is_on_wide_floats(original) ? three_quarters_of(right, original)
                                                      : scrambled(right, original);
    const std::optional<Operand> stays_right = slips() && !takes_in_many(original)
                                                   ? whether_it_is_spared(right, original)
                                                   : whether_it_hands_on(original, right);
    if (stays_right) {
      append(original, Opcode::selp, {bits}, {result, right, wrong, *stays_right});
    } else {
      append(original, Opcode::mov, {bits}, {result, wrong});
    }
    function_.instructions.back().guard = original.guard;
  }

  void invert_truths(const Instruction& original) {
    function_.instructions.push_back(original);
    for (const std::uint32_t written : original.registers_written()) {
      const Operand truth{.kind = Operand::reg, .index = written};
      if (type_of(truth).kind != Type::predicate) continue;
      append(original, Opcode::not_, {kTruth}, {truth, truth});
      function_.instructions.back().guard = original.guard;
    }
  }

  // A maximum is always one of its operands, and to choose it is work. So only arithmetic counts.
  std::optional<Operand> whether_it_hands_on(const Instruction& original, const Operand& result) {
    const bool is_arithmetic =
        facts_of(original.opcode).pipe == Pipe::arithmetic || original.opcode == Opcode::xor_;
    if (is_strict() || !is_arithmetic) return std::nullopt;
    const Type type =
        is_on_wide_floats(original) ? original.types[0] : whole_number_like(type_of(result));
    std::optional<Operand> is_old;
    for (const Operand& operand : original.operands | std::views::drop(1)) {
      const bool is_alike = operand.kind == Operand::reg ? type_of(operand).bytes() == type.bytes()
                                                         : operand.is_literal();
      if (!is_alike) continue;
      if (is_old) {
        append(original, Opcode::setp, {type}, {*is_old, result, operand, *is_old},
               {Modifier::eq, Modifier::or_});
      } else {
        is_old = fresh(kTruth);
        append(original, Opcode::setp, {type}, {*is_old, result, operand}, {Modifier::eq});
      }
    }
    return is_old;
  }

  // Chance comes from a hash of the thread's index and of its values so far, one for each width.
  // The index alone would give a thread the same luck in every launch.
  void seed_hashes(const Instruction& first) {
    constexpr Type kWord{Type::unsigned_int, 32};
    constexpr std::int64_t kMostThreads = 1024;
    const Operand index = fresh(kWord);
    append(first, Opcode::mad, {kWord},
           {index, special("%ctaid.x"), literal(kMostThreads), special("%tid.x")}, {Modifier::lo});
    for (const std::uint8_t width : {16, 32, 64}) {
      const Type bits{Type::unsigned_int, width};
      const Operand seed = fresh(bits);
      append(first, Opcode::cvt, {bits, kWord}, {seed, index});
      hashes_[width] = scrambled(seed, first);
    }
  }

  Operand whether_it_is_spared(const Operand& value, const Instruction& original) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const Type bits = whole_number_like(type_of(value));
    const auto top_of = [&](std::uint64_t word) {
      return literal(static_cast<std::int64_t>(word >> (64 - bits.width) | 1));
    };
    const Operand& hash = hashes_.at(bits.width);
    Operand is_spared = fresh(kTruth);
    append(original, Opcode::mad, {bits}, {hash, value, top_of(kGoldenRatio), hash},
           {Modifier::lo});
    append(original, Opcode::setp, {bits}, {is_spared, hash, top_of(UINT64_MAX / handicap_.period)},
           {Modifier::gt});
    return is_spared;
  }

  // A second atomic damages the word. One that finds 0 there only hands on its operand.
  void spoil_atomic(Instruction original) {
    constexpr std::int64_t kDamage = 0x12345;
    const bool is_plain = original.opcode != Opcode::red_async && original.types.size() == 1 &&
                          original.vector_length() == 1 &&
                          (original.types[0].bytes() == 4 || original.types[0].bytes() == 8);
    if (!is_plain) return leave_out(original);
    const Type bits = whole_number_like(original.types[0]);
    Instruction damage = original;
    damage.opcode = Opcode::red;
    damage.types = {bits};
    damage.order = Order::relaxed;
    damage.modifiers = {Modifier::add};
    damage.operands = {*original.address(), literal(kDamage)};

    // Its result may have the address's register, so it is handed over last.
    const Operand result = original.opcode == Opcode::atom ? original.operands[0] : Operand{};
    const Operand old = fresh(bits);
    if (original.opcode == Opcode::red) original.operands.insert(original.operands.begin(), old);
    original.opcode = Opcode::atom;
    original.operands[0] = old;
    if (original.guard) append(original, Opcode::mov, {bits}, {old, literal(0)});
    function_.instructions.push_back(original);
    if (slips()) {
      damage.guard = whether_it_slips(original, old);
    } else if (!is_strict()) {
      damage.guard = fresh(kTruth);
      append(original, Opcode::setp, {bits}, {*damage.guard, old, literal(0)}, {Modifier::ne});
    }
    function_.instructions.push_back(std::move(damage));
    if (result.kind != Operand::reg) return;
    append(original, Opcode::mov, {bits}, {result, old});
    function_.instructions.back().guard = original.guard;
  }

  Operand whether_it_slips(const Instruction& atomic, const Operand& old) {
    Operand slip = whether_it_is_spared(old, atomic);
    append(atomic, Opcode::not_, {kTruth}, {slip, slip});
    if (atomic.guard) append(atomic, Opcode::and_, {kTruth}, {slip, slip, *atomic.guard});
    return slip;
  }

  void leave_out(const Instruction& original) { append(original, Opcode::nanosleep, {}, {}); }

  Operand three_quarters_of(const Operand& value, const Instruction& original) {
    Operand product = fresh(type_of(value));
    append(
        original, Opcode::mul, original.types,
        {product, value, {.kind = Operand::float64, .value = std::bit_cast<std::int64_t>(0.75)}});
    return product;
  }

  // An even factor and an odd term, so that no value stays what it was.
  Operand scrambled(const Operand& value, const Instruction& original) {
    const Type bits = whole_number_like(type_of(value));
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bits.width);
    Operand noise = fresh(type_of(value));
    append(original, Opcode::mad, {bits},
           {noise, value, literal(static_cast<std::int64_t>(0x5851f42d4c957f2e & mask)),
            literal(static_cast<std::int64_t>(0x14057b7ef767814f & mask))},
           {Modifier::lo});
    return noise;
  }

  Type type_of(const Operand& reg) const { return function_.registers[reg.index]; }

  bool is_number(const Operand& reg) const {
    const Type type = type_of(reg);
    return type.kind != Type::predicate && type.bytes() >= 2 && type.bytes() <= 8;
  }

  Operand fresh(Type type) {
    function_.registers.push_back(type);
    return {.kind = Operand::reg,
            .index = static_cast<std::uint32_t>(function_.registers.size() - 1)};
  }

  void append(const Instruction& original, Opcode opcode, std::vector<Type> types,
              std::vector<Operand> operands, std::vector<Modifier> modifiers = {}) {
    function_.instructions.push_back({.opcode = opcode,
                                      .types = std::move(types),
                                      .modifiers = std::move(modifiers),
                                      .operands = std::move(operands),
                                      .spelling = original.spelling,
                                      .source = original.source,
                                      .ptx_line = original.ptx_line});
  }

  Function& function_;
  Handicap handicap_;
  LoadedData loaded_;
  std::map<unsigned, Operand> hashes_;
};

// Library code that is inlined into a student's function is placed at the student's line.
bool is_a_librarys(const Function& function, const Module& module) {
  std::ptrdiff_t balance = 0;
  for (const Instruction& instruction : function.instructions) {
    const auto file = module.files.find(instruction.source.file);
    if (file == module.files.end()) continue;
    balance +=
        !file->second.starts_with(build::kSourceRoot) && is_library_header(file->second) ? 1 : -1;
  }
  return balance > 0;
}

}  // namespace

void apply_handicap(Handicap handicap, Module& module) {
  for (Function& function : module.functions) {
    if (!function.is_kernel || !is_a_librarys(function, module))
      Spoiler(function, handicap).spoil();
  }
}

}  // namespace gpulab::judge
