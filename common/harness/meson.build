harness_lib = static_library(
  'gpulab_harness',
  'harness.cpp',
  dependencies: cuda_headers,
  install: true,
  install_dir: built_dir / 'common/harness',
)
product += harness_lib
