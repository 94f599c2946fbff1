# Linked into students' programs in place of NVIDIA's libcudart.
standin_runtime = static_library(
  'gpulab_runtime',
  for_students.process('callbacks.cpp', 'calls.cpp', 'connection.cpp', 'libc_hooks.cpp', 'signals.cpp'),
  install: true,
  install_dir: built_dir / 'common/runtime',
)
# For `gpulab run` alone: an answer to a lab must do its own arithmetic.
standin_libraries = static_library(
  'gpulab_libraries',
  for_students.process('libraries.cpp'),
  install: true,
  install_dir: built_dir / 'common/runtime',
)
product += [standin_runtime, standin_libraries]
