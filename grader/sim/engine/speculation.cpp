#include "sim/engine/speculation.h"

#include <algorithm>

#include "sim/engine/attempt.h"

namespace gpulab::sim {
namespace {

// Then every access to shared memory gets tags, so that a launch does not start again for ever.
constexpr int kMostLessons = 8;

template <class Predicate>
bool any_access(const Program& program, Predicate holds) {
  return std::ranges::any_of(program.accesses.all(), holds);
}

// Setting up claims and a backup costs more than such a launch takes in all.
bool is_likely_to_be_short(const Launch& launch) {
  constexpr std::uint64_t kFewInstructions = 20'000;
  const auto each = launch.kernel->hints->instructions_of_a_block;
  return each && *each < kFewInstructions / launch.grid.count();
}

bool is_worth_trying(const Launch& launch, const LaunchOptions& options) {
  const Program& program = *launch.kernel->program;
  if (!options.may_speculate || options.sample || !program.accesses.are_distinct()) return false;
  // The screen knows neither barriers across blocks, fences nor scopes.
  if (program.accesses.span_clusters() || (program.reads_grid_barrier && launch.grid_barrier != 0))
    return false;
  const auto has_narrow_scope = [](const Access& one) {
    return one.is_narrow && one.instruction->space != Space::shared;
  };
  if (program.accesses.can_hand_over() || any_access(program, has_narrow_scope)) return false;
  // Without a race, only atomics can tell one order of threads from another. Then a seed must be
  // obeyed, and like launches must all run alike.
  return any_access(program, &Access::is_atomic) ? options.order_seed == 0
                                                 : !is_likely_to_be_short(launch);
}

bool may_wait(const Program& program) {
  return any_access(program, [](const Access& one) {
    return one.waits || one.code->polls.of(*one.instruction) >= ir::Polling::polled ||
           one.instruction->opcode == ir::Opcode::mbarrier_test;
  });
}

// Copies and wgmma go on after their instructions, and an mbarrier orders less than a whole block.
bool needs_shared_history(const Program& program) {
  return any_access(program, [](const Access& one) {
    return facts_of(one.instruction->opcode).pipe == ir::Pipe::async_copy ||
           one.instruction->opcode == ir::Opcode::wgmma ||
           one.instruction->opcode == ir::Opcode::mbarrier_init;
  });
}

}  // namespace

std::optional<LaunchResult> speculate(const Launch& launch, Memory& memory,
                                      const LaunchOptions& options) {
  const Program& program = *launch.kernel->program;
  if (!is_worth_trying(launch, options)) return std::nullopt;
  Attempt::Plan plan{.screen = {.covers_shared = !needs_shared_history(program)}};
  for (int lessons = 0;;) {
    // A history forgets some accesses, and which ones depends on the order of the warps. So it must
    // see them just as the careful run would.
    if (!plan.screen.covers_shared && options.order_seed != 0) return std::nullopt;
    plan.is_in_step = plan.screen.covers_shared && !may_wait(program);
    auto outcome = Attempt(launch, memory, options, plan).run();
    if (outcome) return std::move(*outcome);
    switch (outcome.error().remedy) {
      case Doubt::better_hints:
        if (++lessons == kMostLessons)
          std::ranges::fill(launch.kernel->hints->screen.needs_tags, 1);
        break;
      case Doubt::tags_on_output:
        plan.screen.tags_outputs = true;
        break;
      case Doubt::shared_history:
        plan.screen.covers_shared = false;
        break;
      case Doubt::careful_run:
        return std::nullopt;
    }
  }
}

}  // namespace gpulab::sim
