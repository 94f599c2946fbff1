// Functions of the program's that a stream calls. They run on a thread of the process's own, one at
// a time, and hold up the work behind them. See common/runtime/callbacks.cpp.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

// Fails the call if there is no function.
Work host_function_work(Context& context, const wire::HostFunction& function);

// For a function that has no place in a stream.
void call_soon(Context& context, const wire::HostFunction& function);

// Fails the current call if a host function is making it.
void refuse_in_host_function(Context& context, Severity severity);

}  // namespace gpulab::sim
