// nvcc's command lines.
#pragma once

#include <string>
#include <vector>

#include "build/program.h"

namespace gpulab::build {

// What the code is compiled for: 75, 90.
unsigned architecture_of(const Options& options);

std::vector<std::string> flags_for_compiling(const Options& options);

// These go after the objects.
std::vector<std::string> flags_for_linking(const Options& options);

// For the host compiler, when it links. A private toolchain's C++ library is newer than the
// system's, and out of the sandbox's reach.
std::vector<std::string> flags_for_the_cxx_library();

// Whether the user's arguments may bring files of their own into the link.
bool names_files_to_link(const Options& options);

// Keep GCC from merging calls, or leaving their callers off the stack.
std::vector<std::string> flags_that_keep_lines();

// An answer must get the same verdict on an Arm laptop as from the course's grader. There, `char`
// is unsigned, arithmetic is fused, and dividing by zero gives 0. For GCC, and for nvcc.
std::vector<std::string> host_flags_as_on_x86();
std::vector<std::string> flags_as_on_x86();

// Compiles to one PTX for the simulator, and that to the architecture's own machine code, which
// holds a program to the chip's instructions and registers, and to the time model's.
// `variant` is "a" for the features that only an H100 has.
std::string simulator_gencode(unsigned architecture, std::string_view variant);

// "-arch" in "-arch=sm_80".
std::string_view option_name(std::string_view word);
bool chooses_architecture(std::string_view word);

}  // namespace gpulab::build
