ir_lib = static_library(
  'ir',
  'benign_races.cpp',
  'choices.cpp',
  'flow_graph.cpp',
  'hoisted_loads.cpp',
  'indexed_address.cpp',
  'loaded_data.cpp',
  'loops.cpp',
  'module.cpp',
  'pointer_sources.cpp',
  'pointer_types.cpp',
  'polls.cpp',
  'register_uses.cpp',
  dependencies: finding,
)
ir = declare_dependency(link_with: ir_lib, dependencies: finding)
