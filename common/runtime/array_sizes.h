// Tells the simulator how large the host arrays in a copy are, where the compiler can see that. A
// real runtime would run past the end of a local or global array without a word.
//
// It is included ahead of every .cu file that is built for the simulator, and works as the C
// library's fortified headers do: each definition is only ever inlined, and calls the real one.
#pragma once

#pragma GCC system_header

#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)

extern "C" void gpulab_note_sizes(size_t to, size_t from);

#define GPULAB_QUOTED(name) #name
#define GPULAB_SIZED(name, real, arguments, ...)                                             \
  extern "C" cudaError_t real(__VA_ARGS__) __asm__(GPULAB_QUOTED(name));                     \
  extern "C" __inline__ __attribute__((__gnu_inline__, __always_inline__)) cudaError_t name( \
      __VA_ARGS__) {                                                                         \
    gpulab_note_sizes(__builtin_object_size(to, 0), __builtin_object_size(from, 0));         \
    return real arguments;                                                                   \
  }

GPULAB_SIZED(cudaMemcpy, gpulab_copy, (to, from, bytes, kind), void* to, const void* from,
             size_t bytes, cudaMemcpyKind kind)
GPULAB_SIZED(cudaMemcpyAsync, gpulab_copy_async, (to, from, bytes, kind, stream), void* to,
             const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream)
GPULAB_SIZED(cudaMemcpyToSymbol, gpulab_copy_to_symbol, (to, from, bytes, offset, kind),
             const void* to, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind)
GPULAB_SIZED(cudaMemcpyFromSymbol, gpulab_copy_from_symbol, (to, from, bytes, offset, kind),
             void* to, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind)

#undef GPULAB_SIZED
#undef GPULAB_QUOTED

#endif
