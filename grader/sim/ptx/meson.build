ptx_lib = static_library(
  'ptx',
  'body_reader.cpp',
  'declarations.cpp',
  'lexer.cpp',
  'line_table.cpp',
  'parser.cpp',
  'register_uses.cpp',
  'syntax.cpp',
  dependencies: finding,
)
ptx = declare_dependency(link_with: ptx_lib, dependencies: finding)

test('ptx', executable('ptx_test', 'parser_test.cpp', dependencies: [ptx, gtest_main], override_options: 'optimization=0'))
