// Profiles the kernels in kernels.cu, for tests.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "sim/engine/testing/rig.h"
#include "sim/model/profiler.h"

namespace gpulab::sim::testing {

inline const std::string& test_cubin() {
  static const std::string cubin = text_of(BUILT_KERNELS ".cubin");
  return cubin;
}

// The line of kernels.cu that ends in this comment.
inline int line_marked(const std::string& comment) {
  const std::string source = text_of(KERNELS_SOURCE);
  const std::string before = source.substr(0, source.find("// " + comment + "\n"));
  return 1 + static_cast<int>(std::count(before.begin(), before.end(), '\n'));
}

struct Trial {
  std::string kernel;
  Dim3 grid;
  Dim3 block;
  int n = 1;
  std::size_t floats = 1 << 16;  // in each buffer
  Coverage coverage = Coverage::full;
  std::string_view cubin = test_cubin();
  LaunchOptions options;
};

inline ProfiledLaunch run_trial(const Trial& trial) {
  static const std::string ptx = text_of(BUILT_KERNELS ".ptx");
  Rig rig(ptx);
  const struct {
    Address in;
    Address out;
    int n;
  } parameters{rig.upload(std::vector<float>(trial.floats)),
               rig.upload(std::vector<float>(trial.floats)), trial.n};
  rig.memory.find(parameters.in)->name = "in";
  Launch launch{rig.module.kernel(trial.kernel), trial.grid, trial.block};
  launch.parameters.resize(launch.kernel->parameter_bytes);
  std::memcpy(launch.parameters.data(), &parameters, launch.parameters.size());
  return Profiler().run(launch, {.cubin = trial.cubin}, rig.memory, rig.findings, trial.options,
                        trial.coverage);
}

inline KernelReport profile(const Trial& trial) { return run_trial(trial).report; }

inline KernelReport profile_product(const std::string& kernel, unsigned n,
                                    Coverage coverage = Coverage::full) {
  return profile({kernel, {n / 16, n / 16}, {16, 16}, static_cast<int>(n), n * n, coverage});
}

}  // namespace gpulab::sim::testing
