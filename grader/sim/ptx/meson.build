ptx_lib = static_library(
  'ptx',
  'body_reader.cpp',
  'declarations.cpp',
  'fatbin.cpp',
  'lexer.cpp',
  'line_table.cpp',
  'mnemonic.cpp',
  'parser.cpp',
  dependencies: ir,
  override_options: ['optimization=2'],
)
ptx = declare_dependency(link_with: ptx_lib, dependencies: ir)

test('ptx', executable('ptx_test', 'fatbin_test.cpp', 'parser_test.cpp', dependencies: [ptx, gtest_main], override_options: 'optimization=0'))
