harness_lib = static_library(
  'gpulab_harness',
  for_students.process('harness.cpp'),
  install: true,
  install_dir: built_dir / 'common/harness',
)
product += harness_lib
