// Calls the student's histogram and checks the bins.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "common/testing/arrays.h"
#include "histogram.h"

namespace gpulab::suite {

enum class Bytes {
  random,
  skewed,  // a dark picture in eight shades: multiples of 32, and over half of them 0
  equal,
  in_runs,  // of equal bytes, up to 100 long
};

struct HistogramCase {
  std::size_t n = 0;
  Bytes kind = Bytes::random;
  int calls = 1;  // with the same pointers and new bytes
};

inline void fill_bytes(std::span<unsigned char> bytes, Bytes kind) {
  if (kind == Bytes::equal) {
    std::fill(bytes.begin(), bytes.end(), static_cast<unsigned char>(random_int(128, 255)));
    return;
  }
  fill_random_ints(bytes);
  if (kind == Bytes::skewed) {
    for (unsigned char& byte : bytes) byte &= (byte & 1) * 0xe0;
  }
  for (std::size_t start = 0; kind == Bytes::in_runs && start < bytes.size();) {
    const std::size_t length = std::min<std::size_t>(random_int(1, 100), bytes.size() - start);
    std::fill_n(&bytes[start], length, static_cast<unsigned char>(bytes[start]));
    start += length;
  }
}

// On every core, since a GPU's timing repeats this on millions of bytes.
inline std::vector<unsigned> counts_of(std::span<const unsigned char> bytes) {
  constexpr std::size_t kStretch = 1 << 22;
  std::vector<std::vector<unsigned>> parts(bytes.size() / kStretch + 1);
  on_all_cores(parts.size(), [&](std::size_t part) {
    const std::span<const unsigned char> rest = bytes.subspan(part * kStretch);
    parts[part].resize(kBins);
    for (const unsigned char byte : rest.first(std::min(rest.size(), kStretch)))
      ++parts[part][byte];
  });
  std::vector<unsigned> counts(kBins);
  for (const std::vector<unsigned>& part : parts) {
    for (int bin = 0; bin < kBins; ++bin) counts[bin] += part[bin];
  }
  return counts;
}

inline Explanation explain_bins(std::span<const unsigned char> bytes,
                                const std::vector<unsigned>& expected) {
  Explanation explanation{.may_only_compare = true};
  for (const std::size_t width : {4, 8, 16}) {
    const std::span<const unsigned char> tail = bytes.last(bytes.size() % width);
    if (tail.empty()) continue;
    explanation.guesses.push_back(
        {"the counts leave out the last " + std::to_string(tail.size()) + " of the bytes",
         [tail, &expected](std::size_t bin) {
           return static_cast<double>(expected[bin] - std::count(tail.begin(), tail.end(), bin));
         }});
  }
  explanation.guesses.push_back({"each count has wrapped around, as one of 16 bits does",
                                 [&expected](std::size_t bin) { return expected[bin] % 65536; }});
  return explanation;
}

inline bool check_histogram(const HistogramCase& histogram_case) {
  const auto [n, kind, calls] = histogram_case;
  const Problem problem({{"n", n}}, /*work=*/static_cast<double>(n), /*terms=*/n / kBins);
  const auto bytes = problem.input("bytes", std::vector<unsigned char>(n));
  const auto bins = problem.output<unsigned>("bins", kBins);
  for (int i = 0; i < calls; ++i) {
    fill_bytes(bytes.values(), kind);
    if (!problem.call("histogram", bytes, bins, n)) return false;
    const std::vector<unsigned> expected = counts_of(bytes.values());
    if (!expect_equal(bins, expected, explain_bins(bytes.values(), expected))) return false;
  }
  return true;
}

// Stops at the first case that fails, so that one mistake is reported once.
inline void check_histograms(const std::vector<HistogramCase>& cases) {
  for (const HistogramCase& histogram_case : cases) {
    if (!check_histogram(histogram_case)) return;
  }
}

}  // namespace gpulab::suite
