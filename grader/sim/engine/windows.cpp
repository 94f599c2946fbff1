#include "sim/engine/windows.h"

#include "sim/engine/program.h"

namespace gpulab::sim {

std::size_t function_at(Address address) { return address - kCodeWindow; }

// No array lies at the very start of a window, where a plain number such as 2^56 does.
bool is_private_to_block(Address address) {
  const Address window = window_of(address);
  return address != window && (window == kSharedWindow || window == kLocalWindow);
}

}  // namespace gpulab::sim
