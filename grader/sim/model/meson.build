# Counters and what is said about them, which reports use without the executor.
counters_lib = static_library(
  'counters',
  'advice.cpp',
  'blame.cpp',
  'counters.cpp',
  'metrics.cpp',
  'occupancy.cpp',
  'transfers.cpp',
  'wording.cpp',
  dependencies: [finding, fmt],
)
counters = declare_dependency(link_with: counters_lib, dependencies: [finding, fmt])

model_lib = static_library(
  'model',
  'code.cpp',
  'cubin.cpp',
  'hierarchy.cpp',
  'lines.cpp',
  'locality.cpp',
  'machine_code.cpp',
  'op.cpp',
  'phases.cpp',
  'profiler.cpp',
  'requests.cpp',
  'role.cpp',
  'sampling.cpp',
  'schedule.cpp',
  'tally.cpp',
  'timing.cpp',
  dependencies: [counters, executor, libdw.partial_dependency(compile_args: true)],
  override_options: ['optimization=2'],
)
model = declare_dependency(link_with: model_lib, dependencies: [counters, executor])
