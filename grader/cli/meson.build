cli_sources = [
  'main.cpp',
  'output.cpp',
  'run.cpp',
]
cli_dependencies = [
  cli11,
  report,
  run_program,
  support,
]

# Lab suites are loaded at run time, and take GoogleTest and the fixture from this program.
gpulab = executable('gpulab', cli_sources, dependencies: cli_dependencies, export_dynamic: true, install: true)
product += gpulab
