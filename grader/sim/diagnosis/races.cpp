// What would order two accesses that race.
#include <bit>

#include "sim/diagnosis/access_pair.h"
#include "sim/diagnosis/causes.h"

namespace gpulab::sim::diagnosis {
namespace {

bool is_block_barrier(const Instruction& one) {
  return one.opcode == Opcode::bar || one.opcode == Opcode::bar_red ||
         one.opcode == Opcode::cluster_wait;
}

class RaceInquiry {
 public:
  RaceInquiry(const AddressParts& address, const Fault& fault, const fault::Race& race)
      : address_(address), fault_(fault), race_(race) {}

  RaceClue explain() const {
    if (race_.cause == Cause::no_acquire) return explain_missing_acquire(whole_, other_);
    RaceClue clue = severity_of(race_.cause) == Severity::error ? find_remedy() : RaceClue{};
    if (race_.cause == Cause::same_value || clue.remedy == RaceClue::own_element ||
        clue.remedy == RaceClue::atomic) {
      clue.ignored_axis = ignored_axis();
    }
    return clue;
  }

 private:
  RaceClue find_remedy() const {
    if (race_.cause == Cause::narrow_scope) return {};
    if (auto clue = explain_plain_poll(whole_, write_, other_)) return *clue;
    if (race_.cause == Cause::stale_read) return {};
    if (auto clue = find_aliases()) return *clue;
    const auto handover = explain_handover(whole_, write_, other_, is_in_one_block_);
    const bool is_locked = handover && handover->is_lock && race_.element.space == Space::global;
    if (handover && (race_.cause == Cause::no_release || is_locked)) return *handover;
    if (is_update()) return {.remedy = RaceClue::atomic, .name = target()};
    if (other_.does(ir::kWrites) && other_.source == write_.source) return {RaceClue::own_element};
    if (race_.element.space == Space::shared && !is_in_one_block_) return {};
    if (write_.opcode == Opcode::cp_async && !other_.does(ir::kWrites)) {
      if (auto clue = explain_early_read(whole_, other_, false)) return *clue;
    }
    const AccessPair pair(whole_, write_, other_);
    // In global memory, the same lines may also clash between blocks that have yet to run.
    const bool has_barriers = !instructions_where(code_, is_block_barrier).empty();
    const bool works_in_place = race_.element.space == Space::global && !has_barriers &&
                                fault_.scene.grid.count() > 1 &&
                                (reads_first(pair) || clears_first(pair));
    return is_in_one_block_ && !works_in_place ? place_barrier(pair) : part_blocks(pair);
  }

  bool reads_first(const AccessPair& pair) const {
    return !other_.does(ir::kWrites) && (&pair.first() == &other_ || pair.is_one_statement());
  }

  static bool clears_first(const AccessPair& pair) {
    return pair.first().opcode == Opcode::st &&
           facts_of(pair.second().opcode).pipe == ir::Pipe::atomic;
  }

  std::optional<RaceClue> find_aliases() const {
    const auto name_of = [&](const Instruction& access) {
      const ir::PointerSources::Set sources = code_.pointers.of(access);
      return std::has_single_bit(sources)
                 ? ir::plain_name(code_.pointers.all()[std::countr_zero(sources)].name)
                 : "";
    };
    if (!race_.element.is_sized_by_launch || !other_.does(ir::kWrites)) return std::nullopt;
    const RaceClue clue{.remedy = RaceClue::unalias,
                        .name = name_of(*std::min(&write_, &other_)),
                        .other_name = name_of(*std::max(&write_, &other_))};
    const bool are_two =
        !clue.name.empty() && !clue.other_name.empty() && clue.name != clue.other_name;
    return are_two ? std::optional(clue) : std::nullopt;
  }

  bool is_in_one_warp() const {
    return is_in_one_block_ &&
           race_.earlier.thread / kWarpSize == fault_.witness.thread / kWarpSize;
  }

  // Both threads read one element, and store what they make of it.
  bool is_update() const {
    if (write_.opcode != Opcode::st || !code_.uses.have_same_address(write_, other_)) return false;
    ir::Slice inputs = inputs_of(code_, write_);
    for (const Instruction* branch : branches_around(code_, write_)) {
      inputs.merge(inputs_of(code_, *branch));
    }
    // Lanes that match their values have chosen one writer already, and only lack a barrier.
    if (is_in_one_warp() && std::ranges::contains(inputs, Opcode::match, &Instruction::opcode)) {
      return false;
    }
    return std::ranges::any_of(inputs, [&](const Instruction* one) {
      return one->opcode == Opcode::ld && code_.uses.have_same_address(*one, write_) &&
             (one == &other_ || other_.does(ir::kWrites)) &&
             find_on_path(code_, {one}, is_one_of({&write_}), {}, Paths::forward) != nullptr;
    });
  }

  // As an atomic would take it: "&bins[v]", "total".
  std::string target() const {
    const Tokens line = tokens_of(whole_, place_of(whole_, write_));
    const std::string& name = race_.element.array;
    const std::vector<Tokens> uses = subscripted(line, name);
    if (mentions(line, "->") || mentions(line, "].")) return "";
    if (!uses.empty()) return spelling_of(uses[0]).empty() ? "" : "&" + spelling_of(uses[0]);
    if (name.empty() || !mentions(line, name)) return "";
    return mentions(line, "* " + name) ? name : "&" + name;
  }

  std::string ignored_axis() const {
    const ir::Slice& index = address_.arithmetic;
    for (const Instruction* one : index) {
      // It may come from anywhere, if a caller or memory supplies it.
      if (one->does(ir::kReads) &&
          parameter_read_by(whole_, address_.parameters, *one) == nullptr) {
        return "";
      }
    }
    if (!reads_special(index, "%tid") && !reads_special(index, "%ctaid")) return "";
    const auto differs = [&](const Dim3& shape, std::uint64_t one, std::uint64_t other,
                             const std::string& special) -> std::string {
      for (const auto& [axis, size] :
           {std::pair(".x", &Dim3::x), std::pair(".y", &Dim3::y), std::pair(".z", &Dim3::z)}) {
        if (shape.position_of(one).*size != shape.position_of(other).*size &&
            !reads_special(index, special + axis)) {
          return axis;
        }
      }
      return "";
    };
    const Scene& scene = fault_.scene;
    const std::string of_block =
        differs(scene.grid, race_.earlier.block, fault_.witness.block, "%ctaid");
    const std::string of_thread =
        differs(scene.block, race_.earlier.thread, fault_.witness.thread, "%tid");
    if (!of_block.empty()) return "blockIdx" + of_block;
    return of_thread.empty() ? "" : "threadIdx" + of_thread;
  }

  int barrier_between(const AccessPair& pair) const {
    const Instruction* const barrier =
        find_on_path(code_, copies_of(code_, pair.first()), is_block_barrier,
                     is_one_of({&pair.second()}), Paths::forward);
    return barrier != nullptr ? barrier->source.line : 0;
  }

  RaceClue part_blocks(const AccessPair& pair) const {
    RaceClue clue{.remedy = RaceClue::two_launches,
                  .in_pass = pair.before_second(),
                  .barrier_line = barrier_between(pair)};
    if (clears_first(pair)) {
      clue.remedy = RaceClue::clear_first;
      clue.line = pair.first().source.line;
    } else if (reads_first(pair) || (!other_.does(ir::kWrites) && pair.at_end_of_loop())) {
      clue.remedy = RaceClue::second_array;
    } else if (write_.opcode == Opcode::st && other_.opcode == Opcode::st) {
      clue.remedy = RaceClue::own_element;
    }
    return clue;
  }

  // Whether a thread can get from one to the other with no barrier on its way.
  bool flows(const Instruction& from, const Instruction& to) const {
    const auto separates = [&](const Instruction& one) {
      return is_block_barrier(one) || (is_in_one_warp() && one.opcode == Opcode::bar_warp);
    };
    // A copy's own wait and barrier have been looked into, so what is left is the refill.
    return from.opcode != Opcode::cp_async &&
           find_on_path(code_, copies_of(code_, from), is_one_of(copies_of(code_, to)),
                        separates) != nullptr;
  }

  RaceClue place_barrier(const AccessPair& pair) const {
    if (auto clue = explain_stages(whole_, write_, other_)) return *clue;
    RaceClue clue{RaceClue::barrier};
    if (pair.is_one_statement()) {
      if (flows(write_, other_)) clue.between_passes = pair.at_end_of_loop();
      if (!clue.between_passes) clue.remedy = RaceClue::split_statement;
      return clue;
    }
    if (pair.parting_branch() != 0)
      return {.remedy = RaceClue::split_branch, .line = pair.parting_branch()};
    if (flows(pair.second(), pair.first())) {
      clue.between_passes = pair.at_end_of_loop();
      clue.next_pass = place_of(whole_, pair.first());
    }
    const bool flows_forward = flows(pair.first(), pair.second());
    if (!flows_forward && !clue.between_passes && flows(pair.second(), pair.first())) {
      clue.in_pass = pair.after_second();  // the loop is a caller's
    } else if (flows_forward || !clue.between_passes) {
      clue.in_pass = pair.before_second();
    } else {
      clue.barrier_line = barrier_between(pair);
    }
    if (!clue.in_pass && !clue.between_passes) clue.remedy = RaceClue::unknown;
    return clue;
  }

  const AddressParts& address_;
  const Fault& fault_;
  const fault::Race& race_;
  const Case& whole_ = address_.whole;
  const ir::Analysis& code_ = address_.code;
  // The plain store, if only one of them is.
  const bool is_later_the_write_ =
      race_.later_verb == fault::Race::writes ||
      (race_.later_verb == fault::Race::updates && race_.earlier_verb != fault::Race::writes);
  const Instruction& write_ = *(is_later_the_write_ ? whole_.instruction : whole_.other);
  const Instruction& other_ = *(is_later_the_write_ ? whole_.other : whole_.instruction);
  const bool is_in_one_block_ = race_.earlier.block == fault_.witness.block;
};

}  // namespace

RaceClue explain_race(const AddressParts& address, const Fault& fault, const fault::Race& race) {
  const Case& whole = address.whole;
  if (whole.other == nullptr || &code_of(whole, *whole.other) != &address.code) return {};
  return RaceInquiry(address, fault, race).explain();
}

}  // namespace gpulab::sim::diagnosis
