ir_lib = static_library(
  'ir',
  'module.cpp',
  'register_uses.cpp',
  dependencies: finding,
)
ir = declare_dependency(link_with: ir_lib, dependencies: finding)
