// What the judge tells a whole program, through its environment.
#pragma once

namespace gpulab::harness {

// The steps that its host code may take; see host_steps.h.
constexpr const char* kHostStepsVariable = "GPULAB_HOST_STEPS";

// Set where the sandbox lets it make no file. It then has kLentFiles files in memory, open from
// kFirstLentFile on. The value names the first of them, one on each line, and the rest are spare.
constexpr const char* kLentFilesVariable = "GPULAB_LENT_FILES";
constexpr int kFirstLentFile = 64;
constexpr int kLentFiles = 32;

}  // namespace gpulab::harness
