# Counters and what is said about them, which reports use without the executor.
counters_lib = static_library(
  'counters',
  'advice.cpp',
  'blame.cpp',
  'counters.cpp',
  'metrics.cpp',
  'rates.cpp',
  'transfers.cpp',
  'wording.cpp',
  dependencies: [finding, fmt],
)
counters = declare_dependency(link_with: counters_lib, dependencies: [finding, fmt])

model_lib = static_library(
  'model',
  'attribution.cpp',
  'chains.cpp',
  'code.cpp',
  'cubin.cpp',
  'hierarchy.cpp',
  'lines.cpp',
  'locality.cpp',
  'machine_code.cpp',
  'op.cpp',
  'phases.cpp',
  'profiler.cpp',
  'replay.cpp',
  'requests.cpp',
  'role.cpp',
  'sampling.cpp',
  'schedule.cpp',
  'streams.cpp',
  'tally.cpp',
  'timing.cpp',
  'waste.cpp',
  cpp_args: hot_code,
  dependencies: [counters, executor, libdw],
  override_options: ['optimization=2'],
)
model = declare_dependency(link_with: model_lib, dependencies: [counters, executor])

if build_tests
  model_kernels = meson.current_source_dir() / 'testing/kernels.cu'
  model_ptx = custom_target(
    output: 'kernels.ptx',
    command: to_ptx + [model_kernels, '-o', '@OUTPUT@'],
    depend_files: 'testing/kernels.cu',
  )
  model_cubin = custom_target(
    input: model_ptx,
    output: 'kernels.cubin',
    command: [nvcc, '-ccbin', host_compiler, '-arch=sm_90', '-lineinfo', '-cubin', '@INPUT@', '-o', '@OUTPUT@'],
  )
  kernel_paths = [
    '-DKERNELS_SOURCE="@0@"'.format(model_kernels),
    '-DBUILT_KERNELS="@0@/kernels"'.format(meson.current_build_dir()),
  ]
  model_test = executable(
    'model_test',
    'advice_test.cpp',
    'blame_test.cpp',
    'counters_test.cpp',
    'cubin_test.cpp',
    'requests_test.cpp',
    'timing_test.cpp',
    cpp_args: kernel_paths + [
      '-DMEASURED_WAVEFRONTS="@0@/benchmarks/chip/wavefronts-h100.tsv"'.format(meson.project_source_root()),
    ],
    dependencies: [model, gtest_main],
  )
  test('model', model_test, depends: model_cubin)

  # All the tests that use several threads, so that ThreadSanitizer need build no others.
  threads_test = executable(
    'threads_test',
    'threads_test.cpp',
    speculation_tests,
    cpp_args: kernel_paths + [ptx_folder],
    dependencies: [model, gtest_main],
  )
  test('threads', threads_test, depends: [model_cubin, test_kernels['speculation']], timeout: 120)
endif
