// The parts of the machine that confined programs need.
//
// Whole prefixes such as /usr and /opt are never granted: a course may be installed there.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpulab::sandbox {

struct Grants {
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  std::vector<std::string> environment;

  void add(const Grants& more);
};

// The C and C++ libraries, and the harmless devices.
Grants grants_for_any_program();

// The shell, and both compilers with their headers and libraries.
Grants grants_for_compilers();

// NVIDIA's devices and driver, and what the driver reads under /proc and /sys.
Grants grants_for_gpu();

// Whether a user with no claim on any file could follow the path and read what it names.
bool is_open_to_others(const std::filesystem::path& path);

// Whether such a user could get as far as `folder` and enter it.
bool others_can_enter(const std::filesystem::path& folder);

}  // namespace gpulab::sandbox
