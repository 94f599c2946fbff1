config = configuration_data()
config.set_quoted('GPULAB_VERSION', meson.project_version())
config.set_quoted('GPULAB_NVCC', nvcc.full_path())
config.set_quoted('GPULAB_CUDA_INCLUDE', cuda_include)
config.set_quoted('GPULAB_HOST_COMPILER', host_compiler.full_path())
# A lab's suites are loaded into gpulab, so its own compiler builds them.
own_compiler = find_program(cxx.cmd_array()[cxx.cmd_array()[0].endswith('ccache') ? 1 : 0])
suite_compiler = get_option('one_compiler') ? host_compiler : own_compiler
config.set_quoted('GPULAB_SUITE_COMPILER', suite_compiler.full_path())
# A lab's suites are compiled with these too.
suite_flags = run_command('pkg-config', '--cflags', 'gmock', 'fmt', check: true).stdout().strip()
config.set_quoted('GPULAB_SUITE_FLAGS', ' '.join([suite_flags, fmt_flag] + as_on_x86))
configure_file(output: 'config.h', configuration: config)

support_lib = static_library(
  'support',
  'descriptor.cpp',
  'files.cpp',
  'hash.cpp',
  'loops.cpp',
  'parallel.cpp',
  'paths.cpp',
  'process.cpp',
  'text.cpp',
  'tokens.cpp',
  include_directories: includes,
  dependencies: [fmt, sodium, threads],
)
support = declare_dependency(link_with: support_lib, include_directories: includes, dependencies: [fmt, threads])

test(
  'support',
  executable(
    'support_test',
    'files_test.cpp',
    'loops_test.cpp',
    'process_test.cpp',
    'text_test.cpp',
    dependencies: [support, gtest_main],
  ),
)

if build_tests
  test('launcher', find_program('bash'), args: files('launcher_test.sh', '../../gpulab'), timeout: 120)
  test(
    'wrapped compilers',
    find_program('bash'),
    args: [files('wrapped_compilers_test.sh'), meson.project_source_root(), nvcc.full_path(), host_compiler.full_path(), own_compiler.full_path()],
    timeout: 120,
  )
endif
