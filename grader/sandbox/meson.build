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
