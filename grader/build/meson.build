builder_lib = static_library(
  'builder',
  'adjust.cpp',
  'answer.cpp',
  'build_warnings.cpp',
  'cache.cpp',
  'diagnostics.cpp',
  'explain.cpp',
  'flags.cpp',
  'job.cpp',
  'library_headers.cpp',
  'lookalikes.cpp',
  'nans.cpp',
  'newer_features.cpp',
  'overlap.cpp',
  'own_file.cpp',
  'own_program.cpp',
  'project.cpp',
  'suite.cpp',
  'toolchain.cpp',
  'driver.cpp',
  'unset_values.cpp',
  dependencies: [ptx, sandbox, submission, support],
)
builder = declare_dependency(link_with: builder_lib, dependencies: [ptx, sandbox, submission, support])

# What `gpulab exec` starts in the place of a build's compilers and linkers.
tool = executable('gpulab-tool', 'tool_main.cpp', dependencies: builder, install: true, install_dir: built_dir / 'grader/build')
product += tool

test(
  'build',
  executable(
    'build_test',
    'adjust_test.cpp',
    'cache_test.cpp',
    'diagnostics_test.cpp',
    'explain_test.cpp',
    'overlap_test.cpp',
    'program_test.cpp',
    dependencies: [builder, dl, gtest_main],
  ),
  depends: [standin_runtime, standin_shared, supervisor],
  timeout: 600,
)
