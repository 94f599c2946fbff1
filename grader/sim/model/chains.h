// Blocks that work in turn, as in a scan in which each tile waits for the sum of all before it.
//
// The simulator starts blocks in order, so their waits are short there and cost nothing. On a chip
// they start together, and each link of the chain takes several trips to L2.
#pragma once

#include <span>

#include "sim/model/workload.h"

namespace gpulab::sim::model {

// A block is a link if it spins on one word, and only then writes beside that word. In a look-back
// it has written there before, so that its successors need not wait for its own wait.
void find_chains(std::span<const BlockTrace> blocks, const Code& code, Locality& locality);

// From the longest chain's first link to its last; 0 if there is none.
double chain_cycles(const Code& code, const Workload& work);

}  // namespace gpulab::sim::model
