// Findings for accesses to memory that is not the thread's to touch.
#pragma once

#include "finding/finding.h"
#include "sim/checks/region.h"
#include "sim/checks/witness.h"

namespace gpulab::sim {

struct BadAccess {
  Witness witness;
  Address address = 0;
  unsigned bytes = 0;
  bool writes = false;
};

Finding describe_overrun(const BadAccess& access, const Region& region);
Finding describe_use_after_free(const BadAccess& access, const std::string& name,
                                const Location& freed_at);
Finding describe_misalignment(const BadAccess& access, const Region& region);
// An address that names no object of the device's.
Finding describe_wild_pointer(const BadAccess& access);

}  // namespace gpulab::sim
