// Included ahead of every .cu file that is compiled under `gpulab exec`.
//
// Such an object has code for the simulated chip alone, yet stays in the user's build folder, where
// it looks up to date. So it needs a symbol that only the stand-in runtime defines: a later link
// for a real GPU fails, and the symbol's name says what to do.
#pragma once
#pragma GCC system_header

#include "array_sizes.h"

#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)
extern "C" void built_by_gpulab_exec_so_clean_and_build_again();
__attribute__((used)) static void (*const gpulab_mark)() =
    built_by_gpulab_exec_so_clean_and_build_again;
#endif
