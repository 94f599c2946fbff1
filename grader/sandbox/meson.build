sandbox_lib = static_library(
  'sandbox',
  'confined.cpp',
  'enter.cpp',
  'grants.cpp',
  'identity.cpp',
  'landlock.cpp',
  'layers.cpp',
  'plan.cpp',
  'syscall_filter.cpp',
  'usage.cpp',
  'watch.cpp',
  dependencies: [support, seccomp],
)

supervisor = executable(
  'gpulab-confine',
  'supervisor_main.cpp',
  link_with: sandbox_lib,
  dependencies: support,
  install: true,
  install_dir: built_dir / 'grader/sandbox',
)
product += supervisor

sandbox = declare_dependency(link_with: sandbox_lib, dependencies: support)

if build_tests
  intruder = executable('intruder', 'intruder_test.cpp', dependencies: threads)
  sandbox_test = executable(
    'sandbox_test',
    'confined_test.cpp',
    'usage_test.cpp',
    dependencies: [sandbox, gtest_main],
  )
  test('sandbox', sandbox_test, depends: [intruder, supervisor], timeout: 300)
  test(
    'sandbox as an ordinary user',
    find_program('sh'),
    args: [files('as_ordinary_user_test.sh'), sandbox_test, intruder, supervisor],
    timeout: 300,
  )
endif
