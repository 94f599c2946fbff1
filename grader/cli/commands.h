// Every command. To add one, write its file, and name it here and in meson.build.
#pragma once

#include <vector>

#include "cli/command.h"

namespace gpulab::cli {

Command check_command();
Command doctor_command();
Command exec_command();
Command grade_command();
Command grade_class_command();
Command handout_command();
Command hint_command();
Command list_command();
Command measure_chip_command();
Command new_lab_command();
Command package_command();
Command run_program_command();
Command self_test_command();
Command term_command();
Command tune_command();
Command verify_command();

// In the order of `gpulab --help`.
inline std::vector<Command> all_commands() {
  return {
      // For students.
      list_command(),
      check_command(),
      hint_command(),
      run_program_command(),
      exec_command(),
      tune_command(),

      // For staff.
      grade_command(),
      grade_class_command(),
      term_command(),
      handout_command(),
      package_command(),
      new_lab_command(),
      verify_command(),

      // For this machine.
      doctor_command(),
      measure_chip_command(),
      self_test_command(),
  };
}

}  // namespace gpulab::cli
