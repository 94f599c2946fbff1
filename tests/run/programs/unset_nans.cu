// A program with a NaN among its literals is compiled twice, to see whether it means it. So these
// stay out of all_scenarios.cu, as does meant_nan.cu.
#include "scenario.h"

// nvcc gives no warning for these three, and leaves a NaN where the variable was.
__global__ void sum_unrolled(float* values) {
  float sum;
  for (int i = 0; i < 4; ++i) sum += values[i];  // <-
  values[4] = sum;
}
SCENARIO(unset_sum_in_an_unrolled_loop, "error uninitialized") {
  OnDevice values;
  sum_unrolled<<<1, 1>>>(reinterpret_cast<float*>(values.data));
  sink = first_of(values + 4);
}

__global__ void sum_pairs(float* values) {
  float sums[2];
  for (int i = 0; i < 2; ++i) sums[i] += values[i];
  for (int i = 0; i < 2; ++i) values[i] = sums[i];  // <-
}
SCENARIO(unset_array_of_sums, "error uninitialized") {
  OnDevice values;
  sum_pairs<<<1, 1>>>(reinterpret_cast<float*>(values.data));
  sink = first_of(values);
}

__global__ void shift_if_positive(double* values) {
  double doubled;
  if (*values > 0) doubled = *values * 2;
  *values = doubled + 1;  // <-
}
SCENARIO(variable_set_on_one_path_only, "error uninitialized") {
  shift_if_positive<<<1, 1>>>(reinterpret_cast<double*>(Managed().data));
}
