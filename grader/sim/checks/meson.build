checks_lib = static_library(
  'checks',
  'addresses.cpp',
  'convergence.cpp',
  'ordering.cpp',
  'origins.cpp',
  'races.cpp',
  'region.cpp',
  'witness.cpp',
  'zeroed_array.cpp',
  dependencies: [ptx, fmt],
  override_options: ['optimization=3'],
)
checks = declare_dependency(link_with: checks_lib, dependencies: [ptx, fmt])
