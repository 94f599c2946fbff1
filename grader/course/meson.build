course_lib = static_library(
  'course',
  'answer_key.cpp',
  'course.cpp',
  'lab.cpp',
  'lab_file.cpp',
  'mistake.cpp',
  'new_lab.cpp',
  'pattern.cpp',
  'program_file.cpp',
  'skeleton.cpp',
  'table_reader.cpp',
  dependencies: [chip, toml],
)
course = declare_dependency(link_with: course_lib, dependencies: chip)

test('course', executable('course_test', 'course_test.cpp', 'program_file_test.cpp', dependencies: [course, gtest_main]))
