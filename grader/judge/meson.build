# Apart from the rest, so that reports need nothing more.
result_lib = static_library('result', 'result.cpp', dependencies: finding)
result = declare_dependency(link_with: result_lib, dependencies: finding)

run_program_lib = static_library(
  'run_program',
  'progress_meter.cpp',
  'run_program.cpp',
  dependencies: [builder, device, result],
)
run_program = declare_dependency(link_with: run_program_lib, dependencies: [builder, device, result])
test(
  'progress',
  executable('progress_meter_test', 'progress_meter_test.cpp', dependencies: [run_program, gtest_main]),
)
