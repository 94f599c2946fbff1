// What the calls that launch a kernel and those that ask about one have in common.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

// Fails the current call if the handle names none.
RegisteredKernel& kernel_of(Context& context, Address handle);

}  // namespace gpulab::sim
