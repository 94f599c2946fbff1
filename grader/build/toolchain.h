// The compilers that gpulab drives.
#pragma once

#include <filesystem>
#include <string>

namespace gpulab::build {

struct Toolchain {
  std::filesystem::path nvcc;
  std::filesystem::path host_compiler;   // nvcc's
  std::filesystem::path suite_compiler;  // gpulab's own
  std::filesystem::path cuda_include;    // the folder of cuda_runtime.h
  std::string cuda_version;              // "13.0"
  std::string identity;                  // a hash that changes when either compiler does
};

// The compilers that gpulab itself was built with, since its prebuilt libraries must match them.
// Throws Failure if one has gone.
const Toolchain& toolchain();

// Changes when the file does. Asking a compiler for its version would cost more than all else on a
// cached build.
std::string fingerprint(const std::filesystem::path& compiler);

// The stand-in for NVIDIA's runtime and libraries that unconfined programs are linked with.
std::filesystem::path shared_runtime();

}  // namespace gpulab::build
