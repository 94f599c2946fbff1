# Apart from the rest, which calls the judge, so that it can be tested alone.
comparison_lib = static_library(
  'comparison',
  'array_mismatch.cpp',
  'array_symptoms.cpp',
  'compare.cpp',
  'oracle.cpp',
  'storage.cpp',
  'symptoms.cpp',
  'wrong_cells.cpp',
  include_directories: includes,
  cpp_args: '-fno-trapping-math',  # so that loops with a condition become vectors
  dependencies: fmt,
  override_options: 'optimization=3',
)

# Suites are compiled on demand, and take all of this ready-made from the program that loads them.
test_kit_lib = static_library(
  'test_kit',
  'arrays.cpp',
  'awkward_products.cpp',
  'product.cpp',
  'shapes.cpp',
  include_directories: includes,
  dependencies: fmt,
  override_options: 'optimization=2',
)
test_kit = declare_dependency(link_whole: [comparison_lib, test_kit_lib], dependencies: fmt)

test(
  'test kit',
  executable(
    'test_kit_test',
    'array_mismatch_test.cpp',
    'compare_test.cpp',
    'wrong_cells_test.cpp',
    include_directories: includes,
    link_with: comparison_lib,
    dependencies: [fmt, gtest_main],
  ),
)
