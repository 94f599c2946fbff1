// nvcc's optimiser turns arithmetic on an unset variable into a NaN literal, and does not warn.
// Compiling again without the optimiser tells such a NaN from one that the program meant.
#pragma once

#include <cstddef>
#include <string_view>

#include "build/driver.h"

namespace gpulab::build {

// Of a whole program, the greatest among its units'.
enum class Nans { none, from_unset_variables, meant };

// `object` is what the driver made of this unit. Only one for the simulator, with a NaN in its
// PTX, is compiled again.
Nans nans_in(std::string_view object, Unit unit, std::size_t number, const CompilerDriver& driver);

}  // namespace gpulab::build
