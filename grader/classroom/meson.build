classroom_lib = static_library(
  'classroom',
  'adjustments.cpp',
  'class_page.cpp',
  'csv.cpp',
  'download.cpp',
  'file_set.cpp',
  'grade_class.cpp',
  'gradebook.cpp',
  'gradescope_export.cpp',
  'gradescope_package.cpp',
  'handout.cpp',
  'history.cpp',
  'layout.cpp',
  'mark.cpp',
  'release.cpp',
  'results.cpp',
  'sheet.cpp',
  'slurm.cpp',
  'store.cpp',
  'student.cpp',
  'student_files.cpp',
  'tasks.cpp',
  dependencies: [course, json, libarchive, report, result, submission, support, toml, yaml],
  # Nothing here is hot, and the first build should be quick.
  override_options: 'optimization=0',
)
classroom = declare_dependency(link_with: classroom_lib, dependencies: [course, report, result, support])

classroom_test = executable(
  'classroom_test',
  'adjustments_test.cpp',
  'csv_test.cpp',
  'grade_class_test.cpp',
  'gradebook_test.cpp',
  'gradescope_export_test.cpp',
  'handout_test.cpp',
  'layout_test.cpp',
  'release_test.cpp',
  'sheet_test.cpp',
  'slurm_test.cpp',
  dependencies: [classroom, gtest_main, submission],
  override_options: 'optimization=0',
)
test('classroom', classroom_test, args: '--gtest_filter=-OnSlurm.*', timeout: 120)
test('slurm', classroom_test, args: '--gtest_filter=OnSlurm.*', timeout: 300)
