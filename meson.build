project(
  'gpulab',
  'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: [
    'optimization=1',
    'debug=false',
    'warning_level=2',
    # Most of a file's compile time goes on headers, so each target is compiled as one file.
    'unity=on',
    'unity_size=100',
  ],
)

# Debian 12's Meson has no such value for `cpp_std`.
add_project_arguments('-std=c++23', language: 'cpp')
# Designated initialisers leave fields at their defaults on purpose.
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')
# Newer Meson turns on libstdc++'s bounds checks, which slow the simulator's inner loops.
add_project_arguments('-U_GLIBCXX_ASSERTIONS', language: 'cpp')
# From fmt 12.2, fmt/core.h declares fmt::format only with this. Earlier ones are lighter without format.h.
fmt_flag = '-DFMT_DEPRECATED_HEAVY_CORE'
add_project_arguments(fmt_flag, language: 'cpp')

fs = import('fs')
cxx = meson.get_compiler('cpp')
if cxx.get_id() != 'gcc' or cxx.version().version_compare('<16')
  error('gpulab needs GCC 16 or later')
endif
# GCC gives this for any function that takes a temporary and returns a reference.
add_project_arguments(cxx.get_supported_arguments('-Wno-dangling-reference'), language: 'cpp')
# Every x86-64 processor since 2008 counts bits in one instruction.
add_project_arguments(cxx.get_supported_arguments('-mpopcnt'), language: 'cpp')
# A seed must give the same inputs, and a kernel the same results, on every processor. Arm's `char` is
# unsigned, and there GCC fuses a multiplication with an addition wherever it can.
as_on_x86 = host_machine.cpu_family() == 'x86_64' ? [] : ['-fsigned-char', '-ffp-contract=off']
add_project_arguments(as_on_x86, language: 'cpp')
nvcc = find_program('nvcc', required: false)
if not nvcc.found()
  nvcc = find_program('/usr/local/cuda/bin/nvcc', '/opt/cuda/bin/nvcc', 'nvcc')
endif
cuda_version = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
if cuda_version.version_compare('<12')
  error('gpulab needs CUDA 12 or later, and this nvcc is', cuda_version)
endif

# nvcc refuses a GCC that is newer than itself, so students' code has a host compiler of its own.
host_choices = ['g++', 'g++-15', 'g++-14', 'g++-13', 'g++-12', '/usr/bin/g++']
if get_option('nvcc_host') != ''
  host_choices = [get_option('nvcc_host')]
endif
foreach choice : host_choices
  host_compiler = find_program(choice, version: '>=12', required: false)
  if host_compiler.found()
    if run_command(nvcc, '-ccbin', host_compiler, '-M', '-x', 'cu', '/dev/null', check: false).returncode() == 0
      break
    endif
  endif
endforeach
if not host_compiler.found()
  error('nvcc needs a host compiler: GCC 12 or later, and no newer than it supports')
endif

# The sandbox opens only the compilers' own folders, and what the PATH offers may be a script or
# ccache that runs a compiler kept elsewhere. So each compiler is asked where it is.
gcc_says = run_command(host_compiler, '-v', check: true).stderr()
host_compiler = find_program(gcc_says.split('COLLECT_GCC=')[1].split('\n')[0])
empty_program = ['-ccbin', host_compiler.full_path(), '-M', '-x', 'cu', '/dev/null']
nvcc_says = run_command(nvcc, '--dryrun', empty_program, check: false).stderr()
if not nvcc_says.contains('_HERE_=')
  error('nvcc does not work with this C++ compiler:', nvcc_says)
endif
nvcc = find_program(nvcc_says.split('_HERE_=')[1].split('\n')[0] / 'nvcc')

cli11 = dependency('CLI11', include_type: 'system')
fmt = dependency('fmt', include_type: 'system')
gmock = dependency('gmock', include_type: 'system')
gtest = dependency('gtest', include_type: 'system')
iconv = dependency('iconv')
json = dependency('nlohmann_json', include_type: 'system')
libarchive = dependency('libarchive', include_type: 'system')
libdw = dependency('libdw', include_type: 'system')
lz4 = dependency('liblz4', include_type: 'system')
seccomp = dependency('libseccomp', include_type: 'system')
sodium = dependency('libsodium', include_type: 'system')
threads = dependency('threads')
# conda-forge has it as headers alone, with no pkg-config file.
toml = dependency('tomlplusplus', method: 'pkg-config', include_type: 'system', required: false)
cxx.has_header('toml++/toml.h', dependencies: toml, required: true)
xml = dependency('libxml-2.0', include_type: 'system')
yaml = dependency('yaml-cpp', include_type: 'system')
zstd = dependency('libzstd', include_type: 'system')
dl = cxx.find_library('dl')

# Toolkits lay themselves out in several ways, and nvcc knows its own.
probe = run_command(nvcc, empty_program, check: false)
if probe.returncode() != 0
  error('nvcc does not work with this C++ compiler:', probe.stderr())
endif
cuda_include = probe.stdout().split('/cuda_runtime.h')[0].split('\n')[-1].strip()
run_command('ln', '-sfn', cuda_include, meson.project_build_root() / 'cuda-include', check: false)  # for clangd
cuda_headers = declare_dependency(compile_args: ['-isystem', cuda_include])

# A handout has no tests of gpulab itself. A target that depends on a disabler is left out.
build_tests = get_option('tests') and fs.exists('grader/support/text_test.cpp')
gtest_main = disabler()
if build_tests
  # Tests spend their time in the code that they test, and optimising them doubles their build.
  gtest_main = declare_dependency(
    compile_args: '-O0',
    dependencies: [dependency('gtest_main', include_type: 'system'), gmock],
  )
endif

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

# What is linked into students' programs must suit their compiler and its C++ library.
for_students = generator(
  host_compiler,
  output: '@BASENAME@.o',
  depfile: '@BASENAME@.d',
  arguments: ['-std=c++20', '-O1', '-fPIC', '-Wall', '-Wextra', '-Wno-missing-field-initializers']
    + (get_option('werror') ? ['-Werror'] : [])
    + ['-I', meson.project_source_root(), '-isystem', cuda_include]
    + ['@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
)

subdir('common/runtime')
subdir('common/harness')
subdir('common/testing')
subdir('grader')
if build_tests
  subdir('tests/run')
  subdir('tests/verdicts')
endif

alias_target('product', product)
meson.add_install_script('sh', files('grader/support/install_sources.sh'), meson.project_source_root(), data_dir)
