// What is known of a kernel before it runs. Worked out once, however often it is launched.
#pragma once

#include <string_view>

#include "sim/model/machine_code.h"

namespace gpulab::sim::model {

struct Analysis {
  Analysis(const Kernel& kernel, std::string_view cubin)
      : code(kernel), machine(ops_of(read_kernel(cubin, kernel.function->name), code), code) {}
  Analysis(const Analysis&) = delete;

  Code code;
  MachineCode machine;  // refers to `code`
};

}  // namespace gpulab::sim::model
