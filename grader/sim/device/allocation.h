// The allocations that the process owns.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

// Frees them all, as cudaDeviceReset does. No work may be queued.
void free_everything(Context& context);

// One warning for them all, unless a failed free has told of it already.
void report_leaks(Context& context);

// The address at which kernels see this byte of registered host memory, if it is registered.
std::optional<Address> mirrored_address(Context& context, Address host);
bool is_registered(const Context& context, Address host);

}  // namespace gpulab::sim
