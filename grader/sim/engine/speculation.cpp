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

bool is_worth_trying(const Program& program, const LaunchOptions& options) {
  if (!options.may_speculate || options.sample || !program.accesses.are_distinct()) return false;
  // The screen knows neither fences nor scopes.
  const auto has_narrow_scope = [](const Access& one) {
    return one.is_narrow && one.instruction->space != Space::shared;
  };
  if (program.accesses.can_hand_over() || any_access(program, has_narrow_scope)) return false;
  // Without a race, only atomics can tell the order that a seed has chosen.
  return options.order_seed == 0 || !any_access(program, &Access::is_atomic);
}

bool may_wait(const Program& program) {
  return any_access(program, [](const Access& one) {
    return one.waits || one.code->polls.of(*one.instruction) >= ir::Polling::polled ||
           one.instruction->opcode == ir::Opcode::mbarrier_test;
  });
}

// A copy lands some time after its instruction, and an mbarrier orders less than a whole block.
bool needs_shared_history(const Program& program) {
  return any_access(program, [](const Access& one) {
    return one.instruction->opcode == ir::Opcode::cp_async ||
           one.instruction->opcode == ir::Opcode::mbarrier_init;
  });
}

}  // namespace

std::optional<LaunchResult> speculate(const Launch& launch, Memory& memory,
                                      const LaunchOptions& options) {
  const Program& program = *launch.kernel->program;
  if (!is_worth_trying(program, options)) return std::nullopt;
  Attempt::Plan plan{.screen = {.covers_shared = !needs_shared_history(program)},
                     .is_in_step = !may_wait(program)};
  for (int lessons = 0;;) {
    auto outcome = Attempt(launch, memory, options, plan).run();
    if (outcome) return std::move(*outcome);
    switch (outcome.error().remedy) {
      case Doubt::better_hints:
        if (++lessons == kMostLessons) std::ranges::fill(launch.kernel->hints->needs_tags, 1);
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
