// Builds an answer by a lab's own command, such as `make`, in the sandbox.
#pragma once

#include <string>
#include <vector>

#include "build/driver.h"
#include "build/program.h"

namespace gpulab::build {

struct Project {
  std::string command;                      // for /bin/sh
  std::string executable;                   // that it leaves, relative to its folder
  std::vector<submission::Source> sources;  // the answer's and the lab's
  std::string answer;                       // the name of the answer's first file among them
  std::string answers_place;                // the name that the build knows that file by
  std::vector<InputFile> other_files;       // such as the Makefile
};

// For the simulator, its compilers and its linker are adjusted as under `gpulab exec`. For a GPU it
// runs as it is. Of `options`, the target, the defines and nvcc's arguments count.
Program build_project(const Project& project, const Options& options);

// Set for gpulab-tool in such a build: the folder in which nvcc is to leave its device code.
inline constexpr const char* kProjectVariable = "GPULAB_PROJECT";

// Linked whole with an answer that has a `main` of its own, for the simulator.
inline constexpr const char* kProgramSupport = "common/harness/libgpulab_program.a";

}  // namespace gpulab::build
