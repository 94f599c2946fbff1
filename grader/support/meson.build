support_lib = static_library(
  'support',
  'descriptor.cpp',
  'files.cpp',
  'hash.cpp',
  'parallel.cpp',
  'paths.cpp',
  'process.cpp',
  'text.cpp',
  cpp_args: '-DGPULAB_VERSION="@0@"'.format(meson.project_version()),
  include_directories: includes,
  dependencies: [fmt, sodium, threads],
)
support = declare_dependency(link_with: support_lib, include_directories: includes, dependencies: [fmt, threads])

test('support', executable('support_test', 'text_test.cpp', dependencies: [support, gtest_main]))
