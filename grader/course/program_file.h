// Reads [program] and [[case]] in lab.toml, and the staff's cases.toml.
#pragma once

#include "course/table_reader.h"

namespace gpulab::course {

// `lab` gives the folders. Each data set becomes a case of its own.
Program read_program(const TableReader& file, const Lab& lab);

}  // namespace gpulab::course
