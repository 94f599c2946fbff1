gpu_lib = static_library(
  'gpu',
  'card.cpp',
  'stripes.cpp',
  'timing.cpp',
  dependencies: [cuda_headers, dl, support],
)
gpu = declare_dependency(link_with: gpu_lib, dependencies: support)

test('gpu', executable('gpu_test', 'gpu_test.cpp', dependencies: [gpu, gtest_main]))
