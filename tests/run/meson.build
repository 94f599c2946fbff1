test(
  'run',
  executable('run_test', 'repeats_test.cpp', 'run_test.cpp', dependencies: [run_program, gtest_main]),
  depends: [standin_libraries, standin_runtime],
  timeout: 600,
)
