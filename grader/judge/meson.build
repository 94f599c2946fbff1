# Apart from the rest, so that reports need nothing more.
result_lib = static_library('result', 'result.cpp', dependencies: finding)
result = declare_dependency(link_with: result_lib, dependencies: finding)

subdir('why')

run_program_lib = static_library(
  'run_program',
  'progress_meter.cpp',
  'run_program.cpp',
  dependencies: [result, session, why],
)
run_program = declare_dependency(link_with: run_program_lib, dependencies: [result, session, why])
test(
  'progress',
  executable('progress_meter_test', 'progress_meter_test.cpp', dependencies: [run_program, gtest_main]),
)

judge_lib = static_library(
  'judge',
  'answer.cpp',
  'arena.cpp',
  'buffers.cpp',
  'calibration.cpp',
  'call_time.cpp',
  'conditions.cpp',
  'explainer.cpp',
  'fixture.cpp',
  'gate.cpp',
  'googletest.cpp',
  'gpu_bench.cpp',
  'grade.cpp',
  'grading.cpp',
  'handicap.cpp',
  'large_case.cpp',
  'plan.cpp',
  'program/build.cpp',
  'program/cases.cpp',
  'program/process.cpp',
  'program/run.cpp',
  'program/suite_calls.cpp',
  'program/text_difference.cpp',
  'program/values.cpp',
  'record.cpp',
  'reference.cpp',
  'replay.cpp',
  'runner.cpp',
  'score.cpp',
  'sim_bench.cpp',
  'simulation.cpp',
  'slowdown.cpp',
  'single_case.cpp',
  'speed.cpp',
  'student_process.cpp',
  'suite.cpp',
  'technique.cpp',
  'trials.cpp',
  'tune.cpp',
  'verify.cpp',
  'workers.cpp',
  dependencies: [course, cuda_headers, gmock, gpu, gtest, json, result, run_program, session],
)
# Whole, since suites are loaded at run time and call parts that gpulab itself does not.
judge = declare_dependency(
  link_whole: judge_lib,
  dependencies: [course, gmock, gpu, gtest, result, run_program, session],
)
test(
  'score',
  executable(
    'score_test',
    'calibration_test.cpp',
    'gate_test.cpp',
    'program/outputs_test.cpp',
    'score_test.cpp',
    'slowdown_test.cpp',
    'speed_case_test.cpp',
    'speed_points_test.cpp',
    'staff_tests_test.cpp',
    'technique_test.cpp',
    'why/difference_test.cpp',
    dependencies: [judge, gtest_main, test_kit],
  ),
  depends: product,
  timeout: 300,
)
