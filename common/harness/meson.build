harness_lib = static_library(
  'gpulab_harness',
  for_students.process('harness.cpp'),
  # The answer's host code calls this at every step.
  for_students.process('host_steps.cpp', extra_args: ['-O2']),
  install: true,
  install_dir: built_dir / 'common/harness',
)
product += harness_lib

# In the harness's place, for a whole program on the simulator.
program_support = static_library(
  'gpulab_program',
  for_students.process('lent_files.cpp', 'program_start.cpp'),
  for_students.process('host_steps.cpp', extra_args: ['-O2']),
  install: true,
  install_dir: built_dir / 'common/harness',
)
product += program_support
