// Why a lock, a flag or a pipeline fails to order two accesses.
#include "sim/diagnosis/access_pair.h"
#include "sim/diagnosis/causes.h"

namespace gpulab::sim::diagnosis {
namespace {

Filter has_opcode(std::initializer_list<Opcode> opcodes) {
  return [all = std::vector(opcodes)](const Instruction& one) {
    return std::ranges::contains(all, one.opcode);
  };
}

bool is_strong_access(const Instruction& one) {
  const ir::Pipe pipe = facts_of(one.opcode).pipe;
  return pipe == ir::Pipe::atomic ||
         ((pipe == ir::Pipe::load || pipe == ir::Pipe::store) && one.order != ir::Order::weak);
}

bool comes_before(const ir::Analysis& code, const Instruction& earlier, const Instruction& later) {
  return find_on_path(code, {&earlier}, is_one_of({&later}), {}, Paths::forward) != nullptr;
}

// A poll, an attempt on a lock, or a ticket that is compared with something.
bool may_be_waited_on(const ir::Analysis& code, const Instruction& one) {
  if (!is_strong_access(one) || !one.does(ir::kReads)) return false;
  if (code.polls.of(one) >= ir::Polling::polled) return true;
  return one.does(ir::kWrites) &&
         std::ranges::any_of(code.uses.users_of(one, ir::is_copy), [](const Instruction* user) {
           return user->opcode == Opcode::setp &&
                  (user->has(Modifier::eq) || user->has(Modifier::ne));
         });
}

// Nothing if the write is fenced well enough.
std::optional<RaceClue> explain_fence(const ir::Analysis& code, const Instruction& write,
                                      const Instruction& signal, bool is_in_one_block) {
  const auto is_wide_enough = [&](const Instruction& one) {
    return one.releases() && (is_in_one_block || one.scope != ir::Scope::block);
  };
  const Filter is_signal = is_one_of({&signal});
  if (is_wide_enough(signal) ||
      find_on_path(code, {&write}, is_signal, is_wide_enough) == nullptr) {
    return std::nullopt;
  }
  const Instruction* const narrow =
      find_on_path(code, {&write}, &Instruction::releases, is_signal, Paths::forward);
  if (narrow != nullptr && narrow->opcode == Opcode::fence && !is_wide_enough(*narrow)) {
    return RaceClue{.remedy = RaceClue::wider_fence, .line = narrow->source.line};
  }
  return RaceClue{.remedy = signal.releases() ? RaceClue::unknown : RaceClue::fence,
                  .line = signal.source.line};
}

}  // namespace

std::optional<RaceClue> explain_handover(const Case& whole, const Instruction& write,
                                         const Instruction& other, bool is_in_one_block) {
  const ir::Analysis& code = code_of(whole, write);
  const Instruction* const wait = find_on_path(code, {}, [&](const Instruction& one) {
    return may_be_waited_on(code, one) && (&one < &other || &one < &write);
  });
  if (wait == nullptr) return std::nullopt;
  const bool is_lock = code.polls.of(*wait) != ir::Polling::none &&
                       (wait->has(Modifier::cas) || wait->has(Modifier::exch)) &&
                       !ir::only_reads(*wait, code.uses);
  const auto is_signal = [&](const Instruction& one) {
    if (!one.does(ir::kWrites) || &one == &write || &one == &other) return false;
    if (!is_strong_access(one)) return code.uses.have_same_address(one, *wait);
    const bool is_poll =
        code.polls.of(one) >= ir::Polling::polled && !code.uses.users_of(one, ir::is_copy).empty();
    return code.pointers.may_share_array(one, *wait) && !is_poll;
  };
  const Instructions signals = instructions_where(code, is_signal);
  if (signals.empty()) return std::nullopt;

  RaceClue clue;
  const Instruction* const signal = find_on_path(code, {&write}, is_signal, {}, Paths::forward);
  if (is_lock && !(comes_before(code, *wait, write) && comes_before(code, *wait, other))) {
    clue = {.remedy = RaceClue::take_lock, .line = wait->source.line};
  } else if (signal != nullptr) {
    clue = explain_fence(code, write, *signal, is_in_one_block)
               .value_or(RaceClue{.remedy = is_lock ? RaceClue::same_lock : RaceClue::same_flag,
                                  .line = wait->source.line});
  } else if (comes_before(code, *signals.back(), write)) {
    clue = {.remedy = RaceClue::later_signal, .line = signals.back()->source.line};
  }
  clue.is_lock = is_lock;
  return clue;
}

RaceClue explain_missing_acquire(const Case& whole, const Instruction& read) {
  const ir::Analysis& code = code_of(whole, read);
  const Instructions waits = instructions_where(code, [&](const Instruction& one) {
    return &one < &read && code.polls.of(one) != ir::Polling::none;
  });
  if (waits.empty()) return {};
  return {.remedy = RaceClue::fence_after_wait, .line = waits.back()->source.line};
}

std::optional<RaceClue> explain_stages(const Case& whole, const Instruction& write,
                                       const Instruction& other) {
  const ir::Analysis& code = code_of(whole, write);
  const Filter arrives = has_opcode({Opcode::bar_arrive, Opcode::mbarrier_arrive});
  const Filter waits = has_opcode({Opcode::bar, Opcode::mbarrier_test});
  const Instructions arrivals = instructions_where(code, arrives);
  if (arrivals.empty()) return std::nullopt;
  for (const Instruction* access : {&write, &other}) {
    if (find_on_path(code, {access}, arrives, waits, Paths::forward) != nullptr) continue;
    for (const Instruction* arrival : arrivals) {
      if (find_on_path(code, {arrival}, is_one_of({access}), waits, Paths::forward) != nullptr) {
        return RaceClue{.remedy = RaceClue::later_arrival, .line = arrival->source.line};
      }
    }
  }
  // Where every thread makes both accesses, a barrier of the whole block will do.
  if (comes_before(code, write, other) || comes_before(code, other, write)) return std::nullopt;
  return RaceClue{RaceClue::two_handovers};
}

std::optional<RaceClue> explain_early_read(const Case& whole, const Instruction& read,
                                           bool is_in_flight) {
  const ir::Analysis& code = code_of(whole, read);
  const Instructions copies = instructions_where(code, has_opcode({Opcode::cp_async}));
  // With an mbarrier, the wait is the barrier's.
  if (copies.empty() || !instructions_where(code, has_opcode({Opcode::cp_arrive})).empty()) {
    return std::nullopt;
  }
  const Filter is_read = is_one_of({&read});
  const Filter is_wait = has_opcode({Opcode::cp_wait, Opcode::cp_wait_all});
  const Filter is_barrier = has_opcode({Opcode::bar, Opcode::bar_red, Opcode::bar_warp});
  const Instructions commits = instructions_where(code, has_opcode({Opcode::cp_commit}));
  const auto last_before_read = [&](const Instructions& all) -> const Instruction* {
    const auto after = std::ranges::lower_bound(all, &read);
    return after == all.begin() ? nullptr : after[-1];
  };
  const Instruction* const wait = last_before_read(instructions_where(code, is_wait));
  if (wait == nullptr) {
    const Instruction* const start = last_before_read(commits.empty() ? copies : commits);
    if (start == nullptr) return std::nullopt;
    const Instruction* const barrier =
        find_on_path(code, {start}, is_barrier, is_read, Paths::forward);
    return RaceClue{.remedy = RaceClue::wait,
                    .in_pass = AccessPair(whole, *start, read).after_first(),
                    .barrier_line = barrier != nullptr ? barrier->source.line : 0,
                    .lacks_commit = commits.empty()};
  }
  if (commits.empty() && wait->opcode == Opcode::cp_wait) {
    return RaceClue{.remedy = RaceClue::commit, .line = wait->source.line};
  }
  if (find_on_path(code, {wait}, is_read, is_barrier) != nullptr) {
    return RaceClue{.remedy = RaceClue::barrier_after_wait,
                    .in_pass = AccessPair(whole, *wait, read).after_first(),
                    .line = wait->source.line};
  }
  const Instructions partial_waits = instructions_where(code, [](const Instruction& one) {
    return one.opcode == Opcode::cp_wait && !one.operands.empty() && one.operands[0].value > 0;
  });
  const Instruction* const partial = last_before_read(partial_waits);
  if (!is_in_flight || partial == nullptr) return std::nullopt;
  return RaceClue{.remedy = RaceClue::longer_wait, .line = partial->source.line};
}

}  // namespace gpulab::sim::diagnosis
