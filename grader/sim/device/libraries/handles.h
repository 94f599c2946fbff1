// What the handles of cuBLAS and cuRAND stand for.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "chip/geometry.h"

namespace gpulab::sim {

class XorwowStreams;

struct BlasHandle {
  Address stream = 0;
  int pointer_mode = 0;  // 1 if scalars and results are in device memory
  int math_mode = 0;
  int atomics_mode = 0;
};

struct Generator {
  bool is_on_host = false;
  unsigned sobol_bits = 0;  // 0 if it is pseudorandom
  unsigned dimensions = 1;
  Address stream = 0;
  std::uint64_t seed = 0;
  std::uint64_t position = 0;
  // Null from a change of the seed or the offset until the next numbers are asked for.
  std::shared_ptr<XorwowStreams> streams;
};

struct LibraryHandles {
  std::map<Address, BlasHandle> blas;
  std::map<Address, Generator> generators;
};

}  // namespace gpulab::sim
