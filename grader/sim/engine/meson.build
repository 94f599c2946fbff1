# Each vector unit adds a good deal to the first set-up. Without this one, AVX2 serves.
native = cxx.get_supported_arguments('-march=native')
has_avx512 = cxx.get_define('__AVX512BW__', args: native) != ''
avx512 = get_option('avx512').auto() ? has_avx512 : get_option('avx512').enabled()
# A package asks for AVX-512, since it is for any machine.
for_avx2 = not get_option('avx512').enabled() and cxx.get_define('__AVX2__', args: native) != ''
configure_file(
  output: 'vector_config.h',
  configuration: {'GPULAB_FOR_AVX2': for_avx2.to_int(), 'GPULAB_WITH_AVX512': avx512.to_int()},
)

# What runs once for a kernel or a launch, and so needs little optimising.
set_up_lib = static_library(
  'set_up',
  'attempt.cpp',
  'crew.cpp',
  'decode/block_order.cpp',
  'decode/bundles.cpp',
  'decode/decode.cpp',
  'decode/draft.cpp',
  'decode/emitter.cpp',
  'decode/frame_layout.cpp',
  'decode/local_objects.cpp',
  'decode/operands.cpp',
  'decode/simplify.cpp',
  'decode/slots.cpp',
  'decode/variation.cpp',
  'endless.cpp',
  'launch.cpp',
  'launch_case.cpp',
  'launch_usage.cpp',
  'module.cpp',
  'speculation.cpp',
  dependencies: checks,
)

# Ops are plain loops over lanes. These flags let them become whole vectors, and change no result.
vector_code = hot_code + ['-fno-tree-loop-distribute-patterns', '-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math']
ops_lib = static_library(
  'ops',
  'ops/aliased_arrays.cpp',
  'ops/async_copy.cpp',
  'ops/atomics.cpp',
  'ops/basics.cpp',
  'ops/bits.cpp',
  'ops/builtins.cpp',
  'ops/careful_access.cpp',
  'ops/cluster_ops.cpp',
  'ops/comparison.cpp',
  'ops/control.cpp',
  'ops/conversion.cpp',
  'ops/device_format.cpp',
  'ops/device_runtime.cpp',
  'ops/exclusive_scan.cpp',
  'ops/float_product.cpp',
  'ops/floating.cpp',
  'ops/floats.cpp',
  'ops/integer.cpp',
  'ops/load_store.cpp',
  'ops/lowering.cpp',
  'ops/matrix_product.cpp',
  'ops/moves.cpp',
  'ops/multiply_add.cpp',
  'ops/request.cpp',
  'ops/tensor.cpp',
  'ops/warp_wide.cpp',
  'ops/zero_divisor.cpp',
  cpp_args: vector_code,
  dependencies: checks,
  override_options: ['optimization=3'],
)

# Apart from the other ops, so that two cores can share the longest step of the build.
quick_access_lib = static_library(
  'quick_access',
  'ops/frame_access.cpp',
  'ops/quick_atomic.cpp',
  'ops/quick_load.cpp',
  'ops/quick_store.cpp',
  cpp_args: vector_code,
  dependencies: checks,
  override_options: ['optimization=3'],
)

async_lib = static_library(
  'async',
  'async/async_store.cpp',
  'async/async_work.cpp',
  'async/bulk_copy.cpp',
  'async/memory_barrier.cpp',
  'async/operands.cpp',
  'async/shared_matrix.cpp',
  'async/tensor_box.cpp',
  'async/tensor_map.cpp',
  'async/transfer.cpp',
  'async/warp_product.cpp',
  'async/warpgroup_product.cpp',
  'async/whole_block.cpp',
  cpp_args: vector_code,
  dependencies: checks,
  override_options: ['optimization=3'],
)

texture_lib = static_library(
  'texture',
  'texture/cubemap.cpp',
  'texture/filter.cpp',
  'texture/object_use.cpp',
  'texture/surfaces.cpp',
  'texture/taps.cpp',
  'texture/textures.cpp',
  cpp_args: hot_code + ['-ffp-contract=off'],
  dependencies: checks,
  override_options: ['optimization=2'],
)

executor_lib = static_library(
  'executor',
  'atomic_queue.cpp',
  'barriers.cpp',
  'block_scheduler.cpp',
  'call_stack.cpp',
  'calls.cpp',
  'cluster.cpp',
  'collectives.cpp',
  'grid_scheduler.cpp',
  'isolation.cpp',
  'local_object.cpp',
  'lockstep.cpp',
  'meter.cpp',
  'nans.cpp',
  'pattern.cpp',
  'presets.cpp',
  'register_shadows.cpp',
  'site_cache.cpp',
  'turnstile.cpp',
  'vector_unit.cpp',
  'waiting.cpp',
  'warp_scheduler.cpp',
  'windows.cpp',
  'worker.cpp',
  dependencies: checks,
  cpp_args: hot_code,
  link_whole: [async_lib, ops_lib, quick_access_lib, set_up_lib, texture_lib],
  override_options: ['optimization=3'],
)
executor = declare_dependency(link_with: executor_lib, dependencies: [checks, ptx, threads])

to_ptx = [nvcc, '-ccbin', host_compiler, '-std=c++17', '-arch=sm_90', '-lineinfo', '-ptx']
if build_tests
  test_kernels = {}
  foreach name : ['clusters', 'control', 'flags', 'races', 'speculation', 'values']
    compiled = custom_target(
      output: name + '.ptx',
      # The tests read the lines that findings name, so the path must be absolute.
      command: to_ptx + [meson.current_source_dir() / 'testing' / name + '.cu', '-o', '@OUTPUT@'],
      depend_files: ['testing' / name + '.cu', 'testing/kernel.cuh'],
    )
    test_kernels += {name: compiled}
  endforeach
  ptx_folder = '-DPTX_FOLDER="@0@"'.format(meson.current_build_dir())
  executor_test = executable(
    'executor_test',
    'cluster_test.cpp',
    'control_test.cpp',
    'damage_test.cpp',
    'flags_test.cpp',
    'litmus_test.cpp',
    'races_test.cpp',
    'values_test.cpp',
    cpp_args: [ptx_folder, '-O1'],  # for the reference checker
    dependencies: [executor, gtest_main],
    link_with: static_library('litmus', 'testing/litmus.cpp', dependencies: finding),
  )
  executor_kernels = []
  foreach name, compiled : test_kernels
    executor_kernels += compiled
  endforeach
  test('executor', executor_test, depends: executor_kernels, timeout: 120)
  hopper_kernels = custom_target(
    output: 'hopper.ptx',
    command: [nvcc, '-ccbin', host_compiler, '-std=c++17', '-arch=compute_90a', '-lineinfo', '-ptx']
    + [meson.current_source_dir() / 'testing/hopper.cu', '-o', '@OUTPUT@'],
    depend_files: ['testing/hopper.cu', 'testing/hopper.cuh', 'testing/mistakes.h'],
  )
  async_test = executable(
    'async_test',
    'async/async_test.cpp',
    cpp_args: ptx_folder,
    dependencies: [executor, gtest_main],
  )
  test('async', async_test, depends: hopper_kernels)
  speculation_tests = files('speculation_test.cpp', 'testing/phased.cpp')
endif
