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

judge_lib = static_library(
  'judge',
  'answer.cpp',
  'arena.cpp',
  'buffers.cpp',
  'conditions.cpp',
  'control.cpp',
  'fixture.cpp',
  'googletest.cpp',
  'gpu_session.cpp',
  'grade.cpp',
  'plan.cpp',
  'record.cpp',
  'reference.cpp',
  'runner.cpp',
  'score.cpp',
  'sim_session.cpp',
  'student_process.cpp',
  'suite.cpp',
  'technique.cpp',
  'tune.cpp',
  'verify.cpp',
  'workers.cpp',
  cpp_args: '-ffp-contract=off',  # so that a seed gives the same inputs on every processor
  dependencies: [builder, course, device, gmock, gpu, gtest, json, result],
)
# Whole, since suites are loaded at run time and call parts that gpulab itself does not.
judge = declare_dependency(
  link_whole: judge_lib,
  dependencies: [builder, course, device, gmock, gpu, gtest, result],
)
