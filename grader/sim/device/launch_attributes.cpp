#include "sim/device/launch_attributes.h"

#include <fmt/core.h>

#include "sim/device/host_access.h"

namespace gpulab::sim {
namespace {

constexpr unsigned kMostAttributes = 256;

// Of cudaLaunchAttributeID, some of which CUDA 12 does not have.
enum AttributeId : std::uint32_t {
  kCooperative = 2,
  kWaitingPolicy = 3,  // for streams only
  kClusterShape = 4,
  kProgrammaticEvent = 7,
  kCompletionEvent = 12,
  kUpdatableNode = 13,
  kLastAttributeId = 16,
};

struct Attribute {
  std::uint32_t id = 0;
  alignas(8) std::array<std::uint32_t, 16> words{};
};
static_assert(sizeof(Attribute) == sizeof(cudaLaunchAttribute));
static_assert(sizeof(LaunchConfig) == sizeof(cudaLaunchConfig_t));

}  // namespace

LaunchAttributes read_attributes(Context& context, const LaunchConfig& config) {
  if (config.attribute_count > kMostAttributes) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   fmt::format("`numAttrs` is {}", config.attribute_count),
                   "set the configuration to `{}` before you fill it in");
  }
  LaunchAttributes all;
  for (unsigned i = 0; i < config.attribute_count; ++i) {
    const auto [id, words] = load<Attribute>(context, config.attributes + i * sizeof(Attribute));
    if (id == kWaitingPolicy || id > kLastAttributeId) {
      context.reject(cudaErrorInvalidValue, Severity::error,
                     fmt::format("a launch has no attribute with the id {}", id));
    }
    if (id == kUpdatableNode && words[0] != 0) throw lacking("graphs that kernels update");
    if (id == kCooperative) all.is_cooperative = words[0] != 0;
    if (id == kClusterShape && (words[0] | words[1] | words[2]) != 0) {
      all.cluster = {words[0], words[1], words[2]};
    }
    if (id == kProgrammaticEvent || id == kCompletionEvent) {
      all.events.push_back(Address{words[1]} << 32 | words[0]);
    }
  }
  return all;
}

}  // namespace gpulab::sim
