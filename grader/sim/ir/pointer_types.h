// What a kernel's pointers point to, by their types as `parameter_types` spells them.
#pragma once

#include <optional>
#include <string>

#include "sim/ir/module.h"

namespace gpulab::sim::ir {

// `.f32` for "float const*"; nothing unless it points to plain numbers.
std::optional<Type> pointed_type(std::string pointer);

// The size of that, or 0.
inline unsigned bytes_of_number_at(const std::string& pointer) {
  return pointed_type(pointer).value_or(Type{}).bytes();
}

}  // namespace gpulab::sim::ir
