test(
  'run',
  executable('run_test', 'run_test.cpp', dependencies: [run_program, gtest_main]),
  depends: standin_runtime,
  timeout: 600,
)
