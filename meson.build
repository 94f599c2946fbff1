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

fs = import('fs')
cxx = meson.get_compiler('cpp')
nvcc = find_program('nvcc', dirs: ['/usr/local/cuda/bin', '/opt/cuda/bin'])

cli11 = dependency('CLI11', include_type: 'system')
fmt = dependency('fmt', include_type: 'system')
gmock = dependency('gmock', include_type: 'system')
gtest = dependency('gtest', include_type: 'system')
json = dependency('nlohmann_json', include_type: 'system')
libarchive = dependency('libarchive', include_type: 'system')
libdw = dependency('libdw', include_type: 'system')
seccomp = dependency('libseccomp', include_type: 'system')
sodium = dependency('libsodium', include_type: 'system')
threads = dependency('threads')
toml = dependency('tomlplusplus', include_type: 'system')
yaml = dependency('yaml-cpp', include_type: 'system')
dl = cxx.find_library('dl')

# Toolkits lay themselves out in several ways, and nvcc knows its own.
cuda_include = run_command(
  'sh',
  '-c',
  '"$0" -M -x cu /dev/null | sed -n "s|^ *\\(.*\\)/cuda_runtime.h.*|\\1|p"',
  nvcc,
  check: true,
).stdout().strip()
cuda_headers = declare_dependency(compile_args: ['-isystem', cuda_include])

# A handout has no tests of gpulab itself. A target that depends on a disabler is left out.
build_tests = get_option('tests') and fs.exists('grader/support/text_test.cpp')
gtest_main = build_tests ? [dependency('gtest_main', include_type: 'system'), gmock] : disabler()

# See grader/support/paths.h. `product` lists what the launcher must build.
data_dir = 'share/gpulab'
built_dir = 'lib/gpulab'
product = []
configure_file(
  output: 'gpulab-source-tree',
  command: ['printf', '%s', meson.project_source_root()],
  capture: true,
)

includes = include_directories('.', 'grader')

subdir('common/runtime')
subdir('common/testing')
subdir('grader')
