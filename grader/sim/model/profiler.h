// Runs launches while counting what they do, and models their time on an H100.
#pragma once

#include <memory>
#include <string_view>

#include "sim/engine/launch.h"
#include "sim/model/counters.h"

namespace gpulab::sim {

enum class Coverage {
  full,      // every thread runs, with every check
  estimate,  // a large launch is sampled: nothing is reported, and its results are meaningless
};

// What ptxas made of a kernel.
struct Compiled {
  KernelResources resources;
  std::string_view cubin;  // of its file, for sm_90; without one, times are rough and too long
};

struct ProfiledLaunch {
  LaunchResult result;
  KernelReport report;  // its time includes the launch's overhead
};

// One for each simulated GPU. It remembers what it has worked out about each kernel's code, so it
// must not be used once a kernel that it has run is gone.
class Profiler {
 public:
  Profiler();
  ~Profiler();

  // Calls `execute` with `options` and the model's own observers.
  ProfiledLaunch run(const Launch& launch, const Compiled& compiled, Memory& memory,
                     Findings& findings, LaunchOptions options = {},
                     Coverage coverage = Coverage::full);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpulab::sim
