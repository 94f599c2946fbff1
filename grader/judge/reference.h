// The reference solution, as far as grading needs it: its figures, and a program to time against.
// Staff have its source. A handout has only what `write_recording` leaves there.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "judge/large_case.h"
#include "judge/test_job.h"

namespace gpulab::judge {

// From a speed test on the simulator.
struct Reference {
  std::string sizes;
  double work = 0;
  double modelled_ms = 0;
  sim::KernelReport kernels;  // summed, with no name or line of the solution's
  sim::TaskTimes task_times{};
  std::optional<LargeCase> large;
};

// As the lab states it, or else as its solution shows it.
course::KernelWork kernel_work_of(const course::Lab& lab, const std::vector<Reference>& references);

// One for each speed case. Cached. Throws Failure if the solution does not pass their tests.
std::vector<Reference> reference_figures(const course::Lab& lab,
                                         const std::vector<PlannedTest>& tests);

// Not `ok` if a handout's machine code does not suit this card or toolkit.
build::Program build_gpu_reference(const course::Lab& lab, int compute_capability);

void write_recording(const course::Lab& lab, const std::vector<Reference>& references,
                     const std::filesystem::path& folder);

}  // namespace gpulab::judge
