// Small ops that the lowerings of many instructions are built from.
#pragma once

#include <functional>
#include <vector>

#include "sim/engine/ops/lanewise.h"

namespace gpulab::sim {

Value copy_of(Emitter& e, Value value);
Value resize(Emitter& e, Value value, bool wide, bool is_signed = false);
// Fills the bits above an 8- or 16-bit type as its sign requires. Other types pass through.
Value extend(Emitter& e, Value value, ir::Type type);
u64 extend_bits(u64 bits, ir::Type type);

Value add(Emitter& e, Value a, Value b);
Value multiply(Emitter& e, Value a, Value b);
Value bit_not(Emitter& e, Value a);
Value bit_and(Emitter& e, Value a, Value b);
Value bit_or(Emitter& e, Value a, Value b);
Value bit_xor(Emitter& e, Value a, Value b);
Value shift_right(Emitter& e, Value a, unsigned bits);
Value select(Emitter& e, Value if_true, Value if_false, Value condition);
// Puts `high` above the lowest `bits` of `low`.
Value pack(Emitter& e, Value low, Value high, unsigned bits);

// Reads the instruction's first `count` inputs as `type`, and writes what `compute` makes of them.
// For a pair such as f16x2 it does so for each half, and passes the halves' type.
using Compute = std::function<Value(const std::vector<Value>& inputs, ir::Type type)>;
void lower_elementwise(Emitter& e, ir::Type type, std::size_t count, const Compute& compute);

}  // namespace gpulab::sim
