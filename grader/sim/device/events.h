// Events, and how queries about queued work are answered.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

// For a handle that names no event.
[[noreturn]] void reject_event(Context& context, cudaError_t code,
                               Severity severity = Severity::error);

// A GPU is slower than the host's next call, so the first query about any work is told that it has
// not finished. When asked again, the work runs, and the host has then waited for it.
bool poll(Context& context, const Ticket& ticket);

}  // namespace gpulab::sim
