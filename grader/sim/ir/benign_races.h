// Whether the code shows that a race can do no harm, whatever the data. Each question takes a walk
// over the function, so it is asked only once a race has been seen.
#pragma once

#include "sim/ir/analysis.h"

namespace gpulab::sim::ir {

// A plain load that races with atomics gives a stale value. That is harmless if it is the guess of
// an `atomicCAS` whose answer is looked at, or if it only spares an atomic that decides afresh:
//
//   if (mine > *largest) atomicMax(largest, mine);
bool tolerates_stale_value(const Instruction& load, const Analysis& code);

// As in `*found = 1`.
bool store_same_constant(const Instruction& one, const Analysis& its_code, const Instruction& other,
                         const Analysis& others_code);

// Whether every thread of a block makes this store, with one value and one address, before the
// load.
bool repeats_before(const Instruction& store, const Instruction& load, const Analysis& code);

}  // namespace gpulab::sim::ir
