// The runtime's entry points for CUDA arrays, textures and surfaces.
#include "common/runtime/connection.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace gpulab::runtime {

struct ArrayExtent {
  Word width, height, depth;
};

struct ChannelFormat {
  int x, y, z, w, kind;
};

// The source goes first, where the size of a host array is looked up.
#define TO_ARRAY(name)                                                                      \
  int name(Word array, Word x, Word y, Word from, Word e, Word f, Word g, Word h, Word i) { \
    return call(#name, {from, array, x, y, e, f, g, h, i});                                 \
  }

#define COPY_FORMS(define, name) \
  define(name) define(name##_ptds) define(name##Async) define(name##Async_ptsz)

extern "C" {

ChannelFormat cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return {x, y, z, w, kind};
}

int cudaMalloc3DArray(Word result, Word format, ArrayExtent size, Word flags) {
  return call(__func__, {result, format, size.width, size.height, size.depth, flags});
}

int cudaMallocMipmappedArray(Word result, Word format, ArrayExtent size, Word levels, Word flags) {
  return call(__func__, {result, format, size.width, size.height, size.depth, levels, flags});
}

FORWARD_NINE(cudaMallocArray)
FORWARD_NINE(cudaFreeArray)
FORWARD_NINE(cudaFreeMipmappedArray)
FORWARD_NINE(cudaGetMipmappedArrayLevel)
FORWARD_NINE(cudaArrayGetInfo)
FORWARD_NINE(cudaGetChannelDesc)

COPY_FORMS(TO_ARRAY, cudaMemcpyToArray)
COPY_FORMS(TO_ARRAY, cudaMemcpy2DToArray)
COPY_FORMS(FORWARD_NINE, cudaMemcpyFromArray)
COPY_FORMS(FORWARD_NINE, cudaMemcpy2DFromArray)
FORWARD_NINE(cudaMemcpyArrayToArray)
FORWARD_NINE(cudaMemcpyArrayToArray_ptds)
FORWARD_NINE(cudaMemcpy2DArrayToArray)
FORWARD_NINE(cudaMemcpy2DArrayToArray_ptds)

FORWARD_NINE(cudaCreateTextureObject)
FORWARD_NINE(cudaCreateSurfaceObject)
FORWARD_NINE(cudaDestroyTextureObject)
FORWARD_NINE(cudaDestroySurfaceObject)
FORWARD_NINE(cudaGetTextureObjectResourceDesc)
FORWARD_NINE(cudaGetSurfaceObjectResourceDesc)
FORWARD_NINE(cudaGetTextureObjectTextureDesc)
FORWARD_NINE(cudaDeviceGetTexture1DLinearMaxWidth)

}  // extern "C"
}  // namespace gpulab::runtime
// NOLINTEND(readability-identifier-naming)
