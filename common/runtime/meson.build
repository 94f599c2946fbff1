# Linked into students' programs in place of NVIDIA's libcudart.
standin_runtime = static_library(
  'gpulab_runtime',
  'calls.cpp',
  'connection.cpp',
  'libc_hooks.cpp',
  'signals.cpp',
  include_directories: includes,
  pic: true,
  install: true,
  install_dir: built_dir / 'common/runtime',
)
product += standin_runtime
