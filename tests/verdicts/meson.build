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
# These are the longest, so they start first and the others run beside them.
foreach name, filter : {'verdicts': '-*/Advice.*', 'advice': '*/Advice.*'}
  test(
    name,
    verdicts_test,
    args: '--gtest_filter=' + filter,
    depends: [product, fake_driver],
    priority: 1,
    timeout: 1200,
  )
endforeach
