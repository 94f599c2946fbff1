// How many entries each row of a test's matrix has.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "common/testing/suite.h"

namespace gpulab::suite {

using Lengths = std::vector<int>;

inline Lengths random_lengths(int rows, int shortest, int longest) {
  return random_ints<int>(rows, shortest, longest);
}

inline void shuffle(Lengths& lengths) {
  const std::vector<int> draws = random_ints<int>(lengths.size(), 0, 1 << 30);
  for (std::size_t i = 1; i < lengths.size(); ++i)
    std::swap(lengths[i], lengths[draws[i] % (i + 1)]);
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
