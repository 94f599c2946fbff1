#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace gpulab {

inline double mean(const std::vector<double>& values) {
  return std::ranges::fold_left(values, 0.0, std::plus()) / static_cast<double>(values.size());
}

// 0 if there are no values.
inline double median(std::vector<double> values) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace gpulab
