// Runs before the `main` of a whole program on the simulator.
#include "program_start.h"

#include <cstdlib>

#include "host_steps.h"

namespace gpulab::harness {
namespace {

[[gnu::constructor]] void limit_host_steps() {
  if (const char* steps = std::getenv(kHostStepsVariable)) {
    allow_host_steps(std::strtoull(steps, nullptr, 10));
  }
}

}  // namespace
}  // namespace gpulab::harness
