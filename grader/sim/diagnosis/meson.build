diagnosis_lib = static_library(
  'diagnosis',
  'access_pair.cpp',
  'address.cpp',
  'first_nan.cpp',
  'handovers.cpp',
  'indices.cpp',
  'inquiry.cpp',
  'investigate.cpp',
  'plain_polls.cpp',
  'pointers.cpp',
  'races.cpp',
  'unset_values.cpp',
  dependencies: memory,
)
diagnosis = declare_dependency(link_with: diagnosis_lib, dependencies: memory)
