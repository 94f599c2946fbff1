builder_lib = static_library(
  'builder',
  'answer.cpp',
  'cache.cpp',
  'diagnostics.cpp',
  'explain.cpp',
  'flags.cpp',
  'job.cpp',
  'nans.cpp',
  'own_program.cpp',
  'suite.cpp',
  'toolchain.cpp',
  'driver.cpp',
  dependencies: [ptx, sandbox, submission, support],
)
builder = declare_dependency(link_with: builder_lib, dependencies: [ptx, sandbox, submission, support])

test(
  'build',
  executable(
    'build_test',
    'cache_test.cpp',
    'diagnostics_test.cpp',
    'program_test.cpp',
    dependencies: [builder, dl, gtest_main],
  ),
  depends: [standin_libraries, standin_runtime, supervisor],
  timeout: 600,
)
