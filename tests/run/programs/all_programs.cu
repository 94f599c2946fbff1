// Programs with a `main` of their own, compiled as one: see all_scenarios.cu. The first argument
// names the program, which gets the rest.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>
#include <atomic>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "../../../benchmarks/kernels/cases.cuh"
#include "../../../grader/sim/engine/testing/hopper.cuh"
#include "show.h"

namespace error_codes {
#include "error_codes.cu"
}
namespace graph_codes {
#include "graph_codes.cu"
}
namespace launch_codes {
#include "launch_codes.cu"
}
namespace texture_samples {
#include "texture_samples.cu"
}
namespace why {
#include "why.cu"
}
namespace hopper {
#include "../../../grader/sim/conformance/hopper.cu"
}
namespace maps {
#include "../../../benchmarks/kernels/maps.cu"
}
namespace folds {
#include "../../../benchmarks/kernels/folds.cu"
}
namespace tensor {
#include "../../../benchmarks/kernels/tensor.cu"
}
namespace atomics {
#include "../../../benchmarks/kernels/atomics.cu"
}
namespace caches {
#include "../../../benchmarks/kernels/caches.cu"
}
namespace hopper_kernels {
#include "../../../benchmarks/kernels/hopper_kernels.cu"
}
// It prints a kernel's mangled name, which a namespace would change.
#define main runtime_codes
#include "runtime_codes.cu"
#undef main
#undef SHOW
namespace texture_codes {
#include "texture_codes.cu"
}
#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#include <curand.h>
#undef SHOW
namespace library_codes {
#include "library_codes.cu"
}
#endif

int start(int (*program)(), int /*argc*/, char** /*argv*/) { return program(); }
int start(int (*program)(int, char**), int argc, char** argv) { return program(argc, argv); }

#define PROGRAM(name) \
  if (std::strcmp(argv[1], #name) == 0) return start(name::main, argc - 1, argv + 1)

int main(int argc, char** argv) {
  if (std::strcmp(argv[1], "runtime_codes") == 0) return runtime_codes();
  PROGRAM(error_codes);
  PROGRAM(graph_codes);
  PROGRAM(launch_codes);
  PROGRAM(texture_samples);
  PROGRAM(why);
  PROGRAM(hopper);
  PROGRAM(maps);
  PROGRAM(folds);
  PROGRAM(tensor);
  PROGRAM(atomics);
  PROGRAM(caches);
  PROGRAM(hopper_kernels);
  PROGRAM(texture_codes);
#if __has_include(<cublas_v2.h>)
  PROGRAM(library_codes);
#endif
  return 2;
}
