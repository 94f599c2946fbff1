test(
  'verdicts',
  executable(
    'verdicts_test',
    'commands_test.cpp',
    'grading.cpp',
    'mistakes_test.cpp',
    'secrecy_test.cpp',
    'tricks_test.cpp',
    dependencies: [report, gtest_main],
  ),
  depends: product,
  timeout: 1200,
)
