#include "sim/engine/launch.h"

#include "sim/engine/grid_scheduler.h"
#include "sim/engine/speculation.h"

namespace gpulab::sim {

LaunchResult execute(const Launch& launch, Memory& memory, Findings& findings,
                     const LaunchOptions& options) {
  if (auto result = speculate(launch, memory, options)) return std::move(*result);
  memory.rewind_time_if_late();
  Worker worker(launch, memory, findings, options);
  GridScheduler grid(worker);
  try {
    grid.run();
  } catch (const Halt& halt) {
    worker.result.stop = halt.stop;
  }
  worker.sites.unbind_all();
  for (Finding& finding : worker.events.launch_ends()) {
    // Threads that have missed a barrier are bound to race.
    const bool is_a_symptom = worker.out_of_step && finding.kind == Kind::race;
    if (worker.checking && !is_a_symptom) findings.add(std::move(finding));
  }
  worker.result.profile = worker.meter.profile();
  return std::move(worker.result);
}

}  // namespace gpulab::sim
