// The allocations that the process owns.
#pragma once

#include "sim/device/session.h"

namespace gpulab::sim {

// Frees them all, as cudaDeviceReset does. No work may be queued.
void free_everything(Session& session);

// One warning for them all, unless a failed free has told of it already.
void report_leaks(Session& session);

// The address at which kernels see this byte of registered host memory, if it is registered.
std::optional<Address> mirrored_address(Session& session, Address host);
bool is_registered(const Session& session, Address host);

}  // namespace gpulab::sim
