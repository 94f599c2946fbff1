// Calls the student's scan or compaction, and checks the result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/testing/arrays.h"
#include "scan.h"

namespace gpulab::suite {

struct ScanCase {
  int n = 0;
  unsigned lowest = 1;  // small values make a wrong sum easy to read
  unsigned highest = 9;
  int calls = 1;  // with the same pointers and new values
};

constexpr unsigned kAnyValue = 0xffffffff;

// The first wrong sum tells how long a tile would have to be for each mistake.
inline std::vector<Guess> guess_scan_mistakes(std::span<const unsigned> in,
                                              std::span<const unsigned> out,
                                              std::span<const unsigned> sums) {
  const std::size_t first = std::mismatch(out.begin(), out.end(), sums.begin()).first - out.begin();
  const auto sum_from = [=](std::size_t start, std::size_t i) { return sums[i] - sums[start - 1]; };
  std::vector<Guess> guesses{{"each sum leaves out its own value: this is the exclusive scan",
                              [=](std::size_t i) { return sums[i] - in[i]; }}};
  if (first < 32) return guesses;
  guesses.push_back({"the sums start afresh after every " + std::to_string(first) +
                         " values: what comes before is not added",
                     [=](std::size_t i) { return sum_from(i / first * first, i); }});
  const std::size_t half = first / 2;
  guesses.push_back({"each group of " + std::to_string(half) +
                         " values gets the total of the one before it, and not of all before it",
                     [=](std::size_t i) { return sum_from((i / half - 1) * half, i); }});
  return guesses;
}

inline bool check_scan(const ScanCase& scan_case) {
  const auto [n, lowest, highest, calls] = scan_case;
  Problem problem({{"n", n}}, /*work=*/n, /*terms=*/n / 2);
  problem.define({"input_sectors", n / 8.0});
  const auto in = problem.input("in", std::vector<unsigned>(n));
  const auto out = problem.output<unsigned>("out", n);
  const auto scratch = problem.scratch<std::byte>("scratch", scan_scratch_bytes(n));
  std::vector<unsigned> sums(n);
  const auto made_of = [](std::size_t i) { return std::vector<Elements>{{"in", 0, i + 1}}; };
  for (int call = 0; call < calls; ++call) {
    fill_random_ints(in.values(), lowest, highest);
    std::partial_sum(in.values().begin(), in.values().end(), sums.begin());
    if (!problem.call("scan", in, out, n, scratch)) return false;
    const auto guesses = guess_scan_mistakes(in.values(), out.values(), sums);
    if (!expect_equal(out, sums, {.made_of = made_of, .guesses = guesses})) return false;
  }
  return true;
}

struct CompactionCase {
  int n = 0;
  int percent_kept = 50;
  std::optional<bool> keeps_last;  // by chance, if empty
  int calls = 1;
};

inline void fill_with_gaps(std::span<unsigned> values, const CompactionCase& compaction) {
  fill_random_ints(values, 1U, kAnyValue);
  const unsigned last = values.empty() ? 0 : values.back();
  const std::vector<int> draws = random_ints<int>(values.size(), 0, 99);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool is_kept = has_own_sizes() ? draws[i] % 2 == 0 : draws[i] < compaction.percent_kept;
    if (!is_kept) values[i] = 0;
  }
  if (compaction.keeps_last) values.back() = *compaction.keeps_last ? last : 0;
}

inline bool check_compaction(const CompactionCase& compaction) {
  const int n = compaction.n;
  const Problem problem({{"n", n}}, /*work=*/n);
  const auto in = problem.input("in", std::vector<unsigned>(n));
  const auto out = problem.output<unsigned>("out", n);
  const auto scratch = problem.scratch<std::byte>("scratch", compact_scratch_bytes(n));
  for (int call = 0; call < compaction.calls; ++call) {
    fill_with_gaps(in.values(), compaction);
    std::vector<unsigned> kept;
    std::remove_copy(in.values().begin(), in.values().end(), std::back_inserter(kept), 0U);
    const std::optional<int> count = problem.call_for<int>("compact", in, out, n, scratch);
    if (!count || !expect_returned("the count", *count, kept.size()) ||
        !expect_equal(out.first(*count), kept) ||
        !expect_unwritten(out.slice(*count, n - *count))) {
      return false;
    }
  }
  return true;
}

// These stop at the first case that fails, so that one mistake is reported once.
inline void check_scans(const std::vector<ScanCase>& cases) {
  for (const ScanCase& scan_case : cases) {
    if (!check_scan(scan_case)) return;
  }
}

inline void check_compactions(const std::vector<CompactionCase>& cases) {
  for (const CompactionCase& compaction : cases) {
    if (!check_compaction(compaction)) return;
  }
}

}  // namespace gpulab::suite
