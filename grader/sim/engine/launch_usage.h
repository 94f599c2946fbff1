// What a launch may do to each allocation, judged from its code and its arguments.
#pragma once

#include <map>

#include "sim/checks/usage.h"
#include "sim/engine/launch.h"

namespace gpulab::sim {

class LaunchUsage {
 public:
  LaunchUsage(const Launch& launch, const Memory& memory);

  Usage of(const Allocation& allocation) const;
  bool has_writes_to_queue() const;
  // Whether what one block does can rightly depend on which blocks ran before it.
  bool needs_blocks_in_order() const;

 private:
  Usage anywhere_;
  std::map<const Allocation*, Usage> named_;
};

}  // namespace gpulab::sim
