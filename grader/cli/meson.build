cli_sources = [
  'answer_options.cpp',
  'check.cpp',
  'doctor.cpp',
  'exec.cpp',
  'grade.cpp',
  'grade_class.cpp',
  'handout.cpp',
  'hint.cpp',
  'list.cpp',
  'main.cpp',
  'measure_chip.cpp',
  'new_lab.cpp',
  'output.cpp',
  'package.cpp',
  'progress.cpp',
  'run.cpp',
  'selftest.cpp',
  'term.cpp',
  'tune.cpp',
  'verify.cpp',
  'watch.cpp',
]
# The linker keeps the first copy of a template, so libraries that are not optimised come last.
cli_dependencies = [
  cli11,
  judge,
  run_program,
  support,
  test_kit,
  classroom,
  report,
]

# Lab suites are loaded at run time, and take GoogleTest and the fixture from this program.
gpulab = executable('gpulab', cli_sources, dependencies: cli_dependencies, export_dynamic: true, install: true)
product += gpulab
