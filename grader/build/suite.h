// Compiles a lab's trusted GoogleTest sources with the host compiler. Cached by content.
#pragma once

#include <filesystem>
#include <vector>

namespace gpulab::build {

struct Suite {
  std::vector<std::filesystem::path> sources;          // compiled side by side, on all cores
  std::vector<std::filesystem::path> include_folders;  // beside gpulab's own root and grader/
  std::vector<std::filesystem::path> libraries;        // archives to link in
};

// Returns a path that this process and its forks can dlopen. GoogleTest and the fixture are left
// undefined in it, for the loading program to supply. Throws Failure with the compiler's words if
// it does not compile.
std::filesystem::path build_suite(const Suite& suite);

}  // namespace gpulab::build
