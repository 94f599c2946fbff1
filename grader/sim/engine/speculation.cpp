#include "sim/engine/speculation.h"

#include <algorithm>
#include <ranges>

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

// Its address may be generic, as libcu++'s are.
bool is_in_shared(const Access& access) {
  const ir::PointerSources& pointers = access.code->pointers;
  const ir::PointerSources::Set sources = pointers.of(*access.instruction);
  ir::PointerSources::Set others = sources;
  for (const auto& [bit, source] : std::views::enumerate(pointers.all())) {
    const auto is_it = [&](const ir::Variable& one) {
      return one.space == Space::shared && one.name == source.name;
    };
    if (std::ranges::any_of(access.code->function.variables, is_it))
      others &= ~(ir::PointerSources::Set{1} << bit);
  }
  return access.instruction->space == Space::shared || (sources != 0 && others == 0);
}

bool waits_at_mbarrier(const Access& access) {
  return access.instruction->opcode == ir::Opcode::mbarrier_test;
}

bool arrives_at_mbarrier(const Access& access) {
  const ir::Opcode opcode = access.instruction->opcode;
  return opcode == ir::Opcode::mbarrier_arrive || opcode == ir::Opcode::cp_arrive;
}

// Whether a kernel that has no race can tell one order of threads from another by this access.
bool shows_order(const Access& access) {
  const ir::Instruction& one = *access.instruction;
  if (waits_at_mbarrier(access)) return access.code->polls.of(one) < ir::Polling::polled;
  if (arrives_at_mbarrier(access)) return false;
  const bool only_counts = one.has(ir::Modifier::add) && !access.observes &&
                           std::ranges::all_of(one.types, &ir::Type::is_integer) &&
                           is_in_shared(access);
  return access.is_atomic && !only_counts;
}

bool is_worth_trying(const Launch& launch, const LaunchOptions& options) {
  const Program& program = *launch.kernel->program;
  if (!options.may_speculate || options.sample || !program.accesses.are_distinct()) return false;
  // The screen knows neither barriers across blocks, fences nor scopes.
  if (program.accesses.span_clusters() || (program.reads_grid_barrier && launch.grid_barrier != 0))
    return false;
  const auto has_narrow_scope = [](const Access& one) {
    return one.is_narrow && !is_in_shared(one);
  };
  if (program.accesses.can_hand_over() || any_access(program, has_narrow_scope)) return false;
  // If the order of threads shows, a seed must be obeyed. With atomics, like launches must all run
  // alike.
  if (options.order_seed != 0 && any_access(program, shows_order)) return false;
  return any_access(program, &Access::is_atomic) || !is_likely_to_be_short(launch);
}

// A wait at an mbarrier that is not over at once ends a run in lockstep.
bool may_wait(const Program& program) {
  return any_access(program, [](const Access& one) {
    return !waits_at_mbarrier(one) && !arrives_at_mbarrier(one) &&
           (one.waits || one.code->polls.of(*one.instruction) >= ir::Polling::polled);
  });
}

}  // namespace

std::optional<LaunchResult> speculate(const Launch& launch, Memory& memory,
                                      const LaunchOptions& options) {
  const Program& program = *launch.kernel->program;
  if (!is_worth_trying(launch, options)) return std::nullopt;
  Attempt::Plan plan;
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
