// Turns a freshly forked process into the confined program.
#pragma once

#include <sys/types.h>

#include <optional>

#include "sandbox/landlock.h"
#include "sandbox/plan.h"

namespace gpulab::sandbox {

// Applies each layer and runs the program. Returns only by throwing Failure.
[[noreturn]] void enter_sandbox(const Plan& plan, std::optional<Ruleset>& ruleset,
                                std::optional<uid_t> user);

}  // namespace gpulab::sandbox
