submission_lib = static_library(
  'submission',
  'archive.cpp',
  'choose.cpp',
  'encoding.cpp',
  'includes.cpp',
  'notebook.cpp',
  'outline.cpp',
  'plain_program.cpp',
  'source_text.cpp',
  'submission.cpp',
  'upload.cpp',
  dependencies: [support, iconv, json, libarchive],
  implicit_include_directories: false,  # our archive.h would hide libarchive's
)
submission = declare_dependency(link_with: submission_lib, dependencies: support)

test(
  'submission',
  executable(
    'submission_test',
    'outline_test.cpp',
    'submission_test.cpp',
    dependencies: [submission, libarchive, gtest_main],
    implicit_include_directories: false,
  ),
  timeout: 300,
)
