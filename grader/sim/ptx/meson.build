ptx_lib = static_library(
  'ptx',
  'body_reader.cpp',
  'declarations.cpp',
  'expression.cpp',
  'fatbin.cpp',
  'lexer.cpp',
  'line_table.cpp',
  'linker.cpp',
  'mnemonic.cpp',
  'parser.cpp',
  dependencies: [ir, lz4, zstd],
  override_options: ['optimization=2'],
)
ptx = declare_dependency(link_with: ptx_lib, dependencies: ir)

test('ptx', executable('ptx_test', 'expression_test.cpp', 'fatbin_test.cpp', 'linker_test.cpp', 'parser_test.cpp', dependencies: [ptx, lz4, zstd, gtest_main]))
