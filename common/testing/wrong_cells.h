// Says in words which cells of an output are wrong.
#pragma once

#include <string>

#include "common/testing/picture.h"

namespace gpulab::suite {

// "96 of the 1280 cells of c were never written: the last 3 rows (37 to 39)". A picture of one row
// is described as a vector. At least one cell must be other than right.
std::string describe_wrong_cells(const Picture& picture);

// Enough digits to tell two values apart that a test holds to be different.
std::string show_number(float value);
std::string show_number(double value);

}  // namespace gpulab::suite
