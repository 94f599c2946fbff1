fake_driver = shared_library(
  'cuda',
  'fake_driver.cpp',
  include_directories: includes,
  dependencies: cuda_headers,
  soversion: 1,
)

verdicts_test = executable(
  'verdicts_test',
  'advice_test.cpp',
  'authoring_test.cpp',
  'chips_test.cpp',
  'commands_test.cpp',
  'failures_test.cpp',
  'fake_card_test.cpp',
  'grading.cpp',
  'kit_test.cpp',
  'mistakes_test.cpp',
  'programs_test.cpp',
  'rubric_test.cpp',
  'secrecy_test.cpp',
  'tricks_test.cpp',
  'why_test.cpp',
  dependencies: [report, gtest_main],
)
# It is the longest, so it starts first and the others run beside it.
test(
  'verdicts',
  verdicts_test,
  args: '--gtest_filter=-*/Advice.*',
  depends: [product, fake_driver],
  priority: 1,
  timeout: 1200,
)

# This tests the course, as `verify` does, and shares that command's compiles. So CI runs it next.
test('advice', verdicts_test, args: '--gtest_filter=*/Advice.*', suite: 'course', depends: product, timeout: 1200)
add_test_setup('gpulab', exclude_suites: 'course', is_default: true)
