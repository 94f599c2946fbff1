checks_lib = static_library(
  'checks',
  'access.cpp',
  'events.cpp',
  'ordering.cpp',
  'races.cpp',
  'reporter.cpp',
  'vector_clock.cpp',
  dependencies: memory,
  override_options: ['optimization=2'],
)
checks = declare_dependency(link_with: checks_lib, dependencies: memory)
