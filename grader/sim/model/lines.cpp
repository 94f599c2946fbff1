#include "sim/model/lines.h"

#include <algorithm>
#include <cmath>

#include "sim/ir/loaded_data.h"

namespace gpulab::sim::model {
namespace {

void add_to(std::uint64_t& counter, double amount) { counter += whole_count(amount); }

bool is_a_fence(const Step& step) {
  const ir::Instruction& instruction = *step.instruction;
  const bool is_access =
      step.role == Role::load || step.role == Role::store || step.role == Role::atomic;
  return instruction.opcode == ir::Opcode::fence ||
         (is_access && (instruction.releases() || instruction.order == ir::Order::acquire));
}

bool is_integer_operation(const ir::Instruction& instruction) {
  return ir::is_calculation(instruction) && !instruction.does(ir::kSynchronises) &&
         !instruction.types.empty() && instruction.types.back().is_integer();
}

void count_step(const Step& step, const StepCount& count, Counters& counters) {
  add_to(counters.warp_instructions, count.warps);
  add_to(counters.thread_instructions, count.lanes);
  add_to(counters.local_bytes, count.spill_bytes);
  if (step.role == Role::barrier) add_to(counters.barriers, count.warps);
  if (step.role == Role::shuffle) add_to(counters.shuffles, count.warps);
  const ir::Opcode opcode = step.instruction->opcode;
  if (opcode == ir::Opcode::vote || opcode == ir::Opcode::match)
    add_to(counters.votes, count.warps);
  if (is_a_fence(step)) add_to(counters.fences, count.warps);
  if (is_integer_operation(*step.instruction)) add_to(counters.integer_operations, count.lanes);
  if (step.works_on_data) add_to(counters.data_operations, count.lanes);
  if (step.role == Role::branch && step.instruction->guard) {
    add_to(counters.branches, count.warps);
    add_to(counters.divergent_branches, count.divergent);
  }
  const Arithmetic& arithmetic = step.arithmetic;
  if (arithmetic.operations == 0) return;
  const double operations = count.lanes * arithmetic.operations;
  const double multiply_adds = count.lanes * arithmetic.multiply_adds;
  add_to(counters.float_operations, operations);
  add_to(counters.multiply_adds, multiply_adds);
  if (arithmetic.is_double) add_to(counters.double_operations, operations);
  if (step.role == Role::product) add_to(counters.tensor_multiply_adds, multiply_adds);
}

void count_global(const Step& step, const Traffic& traffic, Counters& counters) {
  add_to(counters.managed_bytes, traffic.managed_bytes);
  add_to(counters.pinned_bytes, traffic.pinned_bytes);
  add_to(counters.device_bytes, traffic.bytes - traffic.managed_bytes - traffic.pinned_bytes);
  if (traffic.kind == AccessKind::atomic) {
    add_to(counters.global_atomics, traffic.lanes);
    add_to(counters.global_atomic_requests, traffic.requests);
    return add_to(counters.global_atomic_conflicts, traffic.atomic_conflicts);
  }
  const bool loads = traffic.kind == AccessKind::load;
  add_to(loads ? counters.global_load_requests : counters.global_store_requests, traffic.requests);
  add_to(loads ? counters.global_load_sectors : counters.global_store_sectors, traffic.sectors);
  add_to(loads ? counters.global_load_ideal_sectors : counters.global_store_ideal_sectors,
         traffic.ideal_sectors);
  add_to(loads ? counters.global_load_bytes : counters.global_store_bytes, traffic.bytes);
  if (traffic.lane_bytes >= 16) add_to(counters.global_vector_bytes, traffic.bytes);
  if (step.role == Role::async_copy) {
    add_to(counters.async_copy_bytes, traffic.bytes);
  } else if (loads && traffic.lane_bytes < 16) {
    add_to(counters.narrow_load_bytes, traffic.bytes);
  }
}

void count_shared(const Step& step, const Traffic& traffic, double runs, Counters& counters) {
  if (traffic.kind == AccessKind::atomic) {
    add_to(counters.shared_atomics, traffic.lanes);
    add_to(counters.shared_atomic_requests, traffic.requests);
    return add_to(counters.shared_atomic_conflicts, traffic.atomic_conflicts);
  }
  // Nsight Compute counts it as no store.
  if (step.role == Role::async_copy) return;
  const bool loads = traffic.kind == AccessKind::load;
  // A matrix load fetches rows of 16 bytes, all in one instruction.
  const bool loads_rows = loads && step.moves_matrices;
  add_to(loads ? counters.shared_load_requests : counters.shared_store_requests,
         loads_rows ? runs : traffic.requests);
  add_to(loads ? counters.shared_load_wavefronts : counters.shared_store_wavefronts,
         traffic.wavefronts);
  add_to(loads ? counters.shared_load_conflicts : counters.shared_store_conflicts,
         traffic.wavefronts - traffic.ideal_wavefronts);
  add_to(loads ? counters.shared_load_bytes : counters.shared_store_bytes, traffic.bytes);
  if (traffic.lane_bytes >= 16 || loads_rows) add_to(counters.shared_vector_bytes, traffic.bytes);
}

// The variable that starts last before the sample's first address.
std::string shared_variable_of(const AccessSample& sample, const Kernel& kernel) {
  const std::uint64_t address = sample.offsets[first_lane(sample.lanes)];
  std::pair<std::size_t, std::string> nearest;
  for (const auto& [name, offset] : kernel.shared_offsets) {
    if (offset <= address) nearest = std::max(nearest, {offset, name});
  }
  return nearest.second;
}

}  // namespace

std::vector<LineReport> report_lines(const Kernel& kernel, const Code& code, const Counts& counts) {
  std::vector<LineReport> lines(code.lines().size());
  for (std::size_t i = 0; i < counts.steps.size(); ++i) {
    const Step& step = code.steps()[i];
    if (counts.steps[i].warps > 0) count_step(step, counts.steps[i], lines[step.line].counters);
  }
  for (const Traffic& traffic : counts.traffic) {
    const Step& step = code.steps()[traffic.step];
    LineReport& line = lines[step.line];
    if (traffic.space == Space::global) count_global(step, traffic, line.counters);
    if (traffic.space == Space::shared) {
      count_shared(step, traffic, counts.steps[traffic.step].warps, line.counters);
    }
    if (traffic.space == Space::local) {
      add_to(line.counters.local_bytes, traffic.bytes);
      line.has_local_array = true;
    }
    if (traffic.space == Space::constant) {
      add_to(line.counters.constant_load_requests, traffic.requests);
      add_to(line.counters.constant_load_addresses, traffic.rounds);
      add_to(line.counters.constant_load_bytes, traffic.bytes);
    }
    if (traffic.costliest.lanes != 0) line.keep_if_costliest(traffic.costliest);
  }
  for (std::size_t i = 0; i < lines.size(); ++i) {
    lines[i].location = code.lines()[i];
    for (AccessSample& sample : lines[i].samples) {
      if (sample.is_shared) sample.object = ir::plain_name(shared_variable_of(sample, kernel));
    }
  }
  std::erase_if(lines, [](const LineReport& line) { return line.counters.warp_instructions == 0; });
  return lines;
}

}  // namespace gpulab::sim::model
