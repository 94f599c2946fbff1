project(
  'gpulab',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'optimization=1', 'debug=false', 'warning_level=2', 'werror=true'],
)

# Designated initialisers leave fields at their defaults on purpose.
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')

nvcc = find_program('nvcc')
fmt = dependency('fmt')
gtest_main = [dependency('gtest_main'), dependency('gmock')]
includes = include_directories('.', 'grader')

subdir('grader')
