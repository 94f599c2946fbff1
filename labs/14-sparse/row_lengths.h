// How many entries each row of a test's matrix has.
#pragma once

#include <utility>
#include <vector>

#include "common/testing/suite.h"

namespace gpulab::suite {

using Lengths = std::vector<int>;

inline Lengths random_lengths(int rows, int shortest, int longest) {
  return random_ints<int>(rows, shortest, longest);
}

inline void shuffle(Lengths& lengths) {
  for (int i = static_cast<int>(lengths.size()) - 1; i > 0; --i) {
    std::swap(lengths[i], lengths[random_int(0, i)]);
  }
}

// From 12 to 20. Only their order is random, since a timed case must keep its sizes.
inline Lengths even_lengths(int rows) {
  Lengths lengths(rows);
  for (int row = 0; row < rows; ++row) lengths[row] = 12 + row % 9;
  shuffle(lengths);
  return lengths;
}

// The k-th longest row has longest / k entries. With `copies`, that many rows have each length.
inline Lengths power_law_lengths(int rows, int longest, int copies = 1) {
  Lengths lengths;
  for (int k = 1; k <= rows; ++k) lengths.insert(lengths.end(), copies, longest / k);
  shuffle(lengths);
  return lengths;
}

inline Lengths joined(const std::vector<Lengths>& parts) {
  Lengths lengths;
  for (const Lengths& part : parts) lengths.insert(lengths.end(), part.begin(), part.end());
  return lengths;
}

}  // namespace gpulab::suite
