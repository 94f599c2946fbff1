// The Landlock layer: which files a process may open.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sandbox/plan.h"
#include "support/descriptor.h"

namespace gpulab::sandbox {

// The kernel's Landlock version; 0 if it has none.
int landlock_abi();

class Ruleset {
 public:
  // Keep this alive while the program runs: a rule under /proc lasts only while its file is open.
  explicit Ruleset(const Plan& plan);

  // Adds the calling process's own folder under /proc, then confines the process for good.
  void enforce();

 private:
  void allow(const std::string& path, std::uint64_t access);

  std::uint64_t handled_ = 0;
  Descriptor ruleset_;
  std::vector<Descriptor> pinned_;
};

}  // namespace gpulab::sandbox
