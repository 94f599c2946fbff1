test(
  'run',
  executable('run_test', 'accuracy_test.cpp', 'action_test.cpp', 'exec_test.cpp', 'hopper_test.cpp', 'repeats_test.cpp', 'run_test.cpp', 'textures_test.cpp', 'why_test.cpp', dependencies: [run_program, yaml, gtest_main]),
  depends: product,
  timeout: 600,
)
