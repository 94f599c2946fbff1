// What `gpulab exec` changes in the command lines of a project's own build. Each function takes
// and returns a tool's arguments, and applying it twice does no harm.
#pragma once

#include <string>
#include <vector>

namespace gpulab::build {

// Compiles for the simulated chip, with PTX and line tables, whatever chips were asked for.
std::vector<std::string> adjusted_for_nvcc(const std::vector<std::string>& arguments);

// Whether a C or C++ compiler is given source code, and not only asked a question or told to link.
bool names_source(const std::vector<std::string>& arguments);

// Keeps enough debug information to name the line of each CUDA call.
std::vector<std::string> adjusted_for_compiler(std::vector<std::string> arguments, bool is_clang);

// Puts the stand-in runtime in the place of NVIDIA's libraries. A link with none is left alone.
std::vector<std::string> adjusted_for_linker(const std::vector<std::string>& arguments);

// These two are for a lab's own build of an answer. They add what gpulab's build of one has: the
// calls that CUDA has removed, the count of host steps, ptxas's figures, a copy of the device code
// in the folder `kept`, and a runtime that is part of a program with fixed addresses.
std::vector<std::string> adjusted_for_answers_nvcc(const std::vector<std::string>& arguments,
                                                   const std::string& kept);
std::vector<std::string> adjusted_for_answers_linker(const std::vector<std::string>& arguments);

}  // namespace gpulab::build
