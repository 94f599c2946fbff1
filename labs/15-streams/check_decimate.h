// Runs the program on random records, and checks every output.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "common/testing/arrays.h"
#include "common/testing/program.h"

inline void check_decimate(int length, int taps, int records) {
  using namespace gpulab::suite;
  constexpr std::size_t kStride = 4;
  const std::size_t outputs = (length - taps) / kStride + 1;
  const std::size_t samples = std::size_t{1} * length * records;
  Problem problem({{"length", length}, {"taps", taps}, {"records", records}},
                  /*work=*/1.0 * records * outputs * taps, /*terms=*/taps);
  problem.define({"samples", samples});
  const std::vector<float> filter = random_values<float>(taps);
  const std::vector<float> x = random_values<float>(samples);
  const auto written =
      run(problem, {.arguments = {std::to_string(length), "filter.bin", "in.bin", "out.bin"},
                    .files = {{"filter.bin", bytes_of(filter)}, {"in.bin", bytes_of(x)}},
                    .outputs = {"out.bin"}});
  const auto y = problem.output<float>("y", records * outputs);
  if (!written || !written->read("out.bin", y)) return;

  std::vector<double> expected(y.size());
  std::vector<double> magnitudes(y.size());
  for (std::size_t i = 0; i < y.size(); ++i) {
    const float* first = &x[i / outputs * length + i % outputs * kStride];
    for (int t = 0; t < taps; ++t) {
      expected[i] += 1.0 * filter[t] * first[t];
      magnitudes[i] += std::abs(1.0 * filter[t] * first[t]);
    }
  }
  expect_close(records > 1 ? y.in_rows_of(outputs) : y, expected,
               {.relative = (taps + 1) * 0x1p-23, .magnitudes = magnitudes});
}
