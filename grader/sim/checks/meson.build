checks_lib = static_library(
  'checks',
  'access.cpp',
  'async_checks.cpp',
  'claims.cpp',
  'events.cpp',
  'global_screen.cpp',
  'ordering.cpp',
  'races.cpp',
  'reporter.cpp',
  'screen.cpp',
  'shared_screen.cpp',
  'usage.cpp',
  'vector_clock.cpp',
  cpp_args: hot_code,
  dependencies: memory,
  override_options: ['optimization=2'],
)
checks = declare_dependency(link_with: checks_lib, dependencies: memory)
