// Every command. To add one, write its file, and name it here and in meson.build.
#pragma once

#include <vector>

#include "cli/command.h"

namespace gpulab::cli {

Command run_program_command();

// In the order of `gpulab --help`.
inline std::vector<Command> all_commands() {
  return {
      // For students.
      run_program_command(),

      // For staff.

      // For this machine.
  };
}

}  // namespace gpulab::cli
