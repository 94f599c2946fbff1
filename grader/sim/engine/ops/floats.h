// The steps around a floating-point op: widening, flushing, rounding and clamping.
#pragma once

#include "sim/engine/ops/basics.h"
#include "sim/engine/ops/float_formats.h"

namespace gpulab::sim {

inline bool is_float(ir::Type type) {
  return type.kind == ir::Type::floating || type.kind == ir::Type::bfloat ||
         type.kind == ir::Type::tf32;
}

Rounding rounding_of(Emitter& e);
// Makes the op just emitted round as the instruction says.
void round_last_op(Emitter& e);

// 16-bit floats are computed on as floats. Both apply .ftz, and `from_working` .sat and .relu.
Value to_working(Emitter& e, Value value, ir::Type type);
Value from_working(Emitter& e, Value value, ir::Type type);

}  // namespace gpulab::sim
