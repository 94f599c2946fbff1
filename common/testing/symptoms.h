// Recognises what a matrix product computed in place of the right values.
#pragma once

#include <string>
#include <vector>

#include "common/testing/matrix.h"

namespace gpulab::suite {

struct WrongValue {
  int row = 0;
  int column = 0;
  double got = 0;
  double expected = 0;
  double magnitude = 0;  // the sum of |term|
};

// A sentence that holds for all of `values`, such as "the result is transposed"; empty if there is
// none. Built for float and double.
template <typename T>
std::string describe_symptom(const Product<T>& product, const std::vector<WrongValue>& values);

}  // namespace gpulab::suite
