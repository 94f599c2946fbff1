// The seccomp layer: which system calls a process may make. A refused call returns an error.
#pragma once

#include "sandbox/plan.h"

namespace gpulab::sandbox {

bool kernel_has_seccomp();

// Confines the calling process for good.
void filter_system_calls(const Plan::Settings& settings);

}  // namespace gpulab::sandbox
