// A NaN that the source writes is no unset variable. See unset_nans.cu.
#include <math.h>

#include "scenario.h"

__global__ void take_differences(const int* values, float* differences) {
  float previous = NAN;
  for (int i = 0; i < 4; ++i) {
    differences[i] = values[i] - previous;
    previous = values[i];
  }
}
SCENARIO(a_nan_is_written_on_purpose, "none") {
  Managed differences;
  take_differences<<<1, 1>>>(OnDevice(), reinterpret_cast<float*>(differences.data));
  REQUIRE(isnan(*reinterpret_cast<float*>(differences.data)));
}
