#include "sim/checks/reporter.h"

namespace gpulab::sim {

Element element_at(const Region& region, Address address, const ir::Instruction& instruction) {
  return {.space = region.space,
          .array = region.name,
          .array_bytes = region.size,
          .is_sized_by_launch = region.sized_by_launch,
          .allocated_at = region.allocated_at,
          .offset = static_cast<std::int64_t>(address - region.address),
          .bytes = instruction.types.empty() ? 4 : instruction.types.back().bytes()};
}

}  // namespace gpulab::sim
