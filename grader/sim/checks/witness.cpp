#include "sim/checks/witness.h"

#include <fmt/core.h>

namespace gpulab::sim {
namespace {

std::string coordinates(const Dim3& shape, std::uint64_t index) {
  const Dim3 at = shape.position_of(index);
  if (shape.z > 1) return fmt::format("({}, {}, {})", at.x, at.y, at.z);
  if (shape.y > 1) return fmt::format("({}, {})", at.x, at.y);
  return fmt::format("{}", at.x);
}

std::string extent(const Dim3& shape) {
  if (shape.z > 1) return fmt::format("{} x {} x {}", shape.x, shape.y, shape.z);
  if (shape.y > 1) return fmt::format("{} x {}", shape.x, shape.y);
  return fmt::format("{}", shape.x);
}

std::string launch_of(const Scene& scene) {
  return fmt::format("`{}`, launched with {} block{} of {} thread{}", scene.kernel,
                     extent(scene.grid), scene.grid.count() == 1 ? "" : "s", extent(scene.block),
                     scene.block.count() == 1 ? "" : "s");
}

}  // namespace

std::string Witness::thread_name() const { return "thread " + coordinates(scene->block, thread); }

std::string Witness::block_name() const { return "block " + coordinates(scene->grid, block); }

Location Witness::location(std::string label) const {
  return scene->module->locate(instruction->source, std::move(label));
}

Location Witness::doing(const std::string& action) const {
  return location(fmt::format("{} {} here", thread_name(), action));
}

std::string Witness::context() const {
  return fmt::format("in {} of {}", block_name(), launch_of(*scene));
}

std::string Witness::launch_context() const { return "in " + launch_of(*scene); }

std::string name_of(const Region& region) {
  if (!region.name.empty()) return fmt::format("`{}`", region.name);
  if (region.space == ir::Space::local) return "a local array";
  if (region.space == ir::Space::param) return "the kernel's arguments";
  return fmt::format("an allocation of {} bytes", region.size);
}

unsigned element_bytes(const ir::Instruction& instruction) {
  const std::vector<ir::Type>& types = instruction.types;
  return types.empty() ? 4 : types.back().bytes();
}

std::string element_of(const Region& region, Address address, const ir::Instruction& instruction) {
  const std::int64_t bytes = element_bytes(instruction);
  if (region.size == static_cast<std::size_t>(bytes) && address == region.address) {
    return name_of(region);
  }
  const auto offset = static_cast<std::int64_t>(address - region.address);
  return fmt::format("element {} of {}", offset / bytes, name_of(region));
}

void add_host_location(Finding& finding, Location where, std::string label) {
  if (where == Location{}) return;
  where.label = std::move(label);
  finding.locations.push_back(std::move(where));
}

}  // namespace gpulab::sim
