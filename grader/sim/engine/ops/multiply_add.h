// The multiply-add of floats, alone and in bundles.
//
// A kernel that keeps a patch of sums in registers has hundreds in a row, and so many registers
// that the cache holds those of only a warp or two. With no gang to share it, an op's dispatch
// would cost several times its arithmetic.
#pragma once

#include <span>

#include "sim/engine/decode/emitter.h"

namespace gpulab::sim {

Lanewise float_multiply_add();

// Whether the op is one that a bundle can take.
bool is_plain_multiply_add(const Op& op);
// Takes the ops, which have their slots, and gives one that runs them all.
Op bundle_of_multiply_adds(std::span<Op> ops);

}  // namespace gpulab::sim
