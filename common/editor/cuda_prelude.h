// Lets clangd and clang-tidy read CUDA files. nvcc never sees it.
//
// Clang's own CUDA headers work only with the toolkits that came before that Clang. This reads the
// toolkit's declarations directly, and lets host and device code call anything: nvcc judges that.
#pragma once
#pragma clang system_header

// These redeclare built-in host functions, so they come first, and without Clang's additions.
#include <exception>
#include <new>
#include <optional>
#define __CLANG_CUDA_WRAPPERS_NEW
#define CCCL_DISABLE_EXCEPTIONS  // its own would override those host functions

#pragma clang force_cuda_host_device begin

#include <math.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#define __CUDACC__
#define __NV_NO_HOST_COMPILER_CHECK 1  // the toolkit refuses a Clang that is newer than itself
#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <crt/host_defines.h>
#undef __host__
#undef __device__
#undef __managed__
#undef __shared__
#define __host__
#define __device__
#define __managed__
#define __shared__

// The toolkit's maths header clashes with the C++ library's, so these stand in for its extras.
#define __MATH_FUNCTIONS_H__
template <typename A, typename B>
std::common_type_t<A, B> min(A a, B b);
template <typename A, typename B>
std::common_type_t<A, B> max(A a, B b);
float rsqrtf(float x);
double rsqrt(double x);
float normcdff(float x);
float sinpif(float x);
float cospif(float x);

#define __syncthreads __toolkit_syncthreads  // Clang's own is for kernels only
#include <cuda.h>
#include <cuda_runtime.h>

// What `<<<...>>>` calls in a Clang that has found no toolkit.
extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);

// Inline PTX would be checked against the host's instruction set.
#define asm(...) asm("")
#define volatile(...) ("")
