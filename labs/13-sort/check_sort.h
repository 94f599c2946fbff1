// Calls the student's sort, and checks the order.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdio>
#include <iterator>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "common/testing/arrays.h"
#include "sort.h"

namespace gpulab::suite {

enum class Keys {
  random,
  extreme_bytes,  // each is 0 or 255, so some keys look like padding
  one_low_byte,   // random but for that
  equal,
  falling,
};

struct SortCase {
  int n = 0;
  int bits = 8;
  Keys keys = Keys::random;
  int calls = 1;  // with the same pointers and new keys
};

inline unsigned low_bits(unsigned key, int bits) { return key & (~0U >> (32 - bits)); }

// A counting sort for each byte, since std::stable_sort would take longer than the simulation.
inline std::vector<unsigned> sorted_by_low_bits(std::span<const unsigned> keys, int bits) {
  std::vector<unsigned> from(keys.begin(), keys.end()), to(keys.size());
  for (int shift = 0; shift < bits; shift += 8) {
    std::array<int, 256> places{};
    for (const unsigned key : from) ++places[(key >> shift) % 256];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0);
    for (const unsigned key : from) to[places[(key >> shift) % 256]++] = key;
    from.swap(to);
  }
  return from;
}

inline void fill_keys(std::span<unsigned> keys, Keys kind) {
  fill_random_ints(keys);
  for (unsigned& key : keys) {
    if (kind == Keys::extreme_bytes) key = (key & 0x01010101) * 255;
    if (kind == Keys::one_low_byte) key = (key & ~255U) | (keys[0] & 255);
    if (kind == Keys::equal) key = keys[0];
  }
  if (kind == Keys::falling) {
    const std::vector<unsigned> rising = sorted_by_low_bits(keys, 32);
    std::reverse_copy(rising.begin(), rising.end(), keys.begin());
  }
}

// In hexadecimal, where a byte is two characters.
inline std::string show_key(unsigned key) {
  std::array<char, 11> text{};
  std::snprintf(text.data(), text.size(), "0x%08x", key);
  return text.data();
}

inline std::vector<unsigned> lost_keys(std::span<const unsigned> keys,
                                       std::span<const unsigned> got) {
  const std::vector<unsigned> all = sorted_by_low_bits(keys, 32),
                              kept = sorted_by_low_bits(got, 32);
  std::vector<unsigned> lost;
  std::set_difference(all.begin(), all.end(), kept.begin(), kept.end(), std::back_inserter(lost));
  return lost;
}

// What the order of a wrong output says about the passes that made it.
inline std::string describe_order(std::span<const unsigned> got, int bits) {
  const auto rises_in = [&](int low, int high) {
    return std::is_sorted(got.begin(), got.end(), [&](unsigned a, unsigned b) {
      return low_bits(a, high) >> low < low_bits(b, high) >> low;
    });
  };
  const auto lowest = [](int count) { return "their lowest " + std::to_string(count) + " bits"; };
  if (rises_in(0, bits)) {
    return "the keys rise in " + lowest(bits) +
           ", but those that agree in them have changed order: the sort is not stable";
  }
  // Whichever pass ran last has put its highest bit in order. Few keys can look so by chance.
  if (got.size() >= 30) {
    for (int done = bits - 1; done > 0; --done) {
      if (rises_in(0, done)) {
        return "the keys rise only in " + lowest(done) +
               ": a pass is missing or out of order, or its result was left in the scratch";
      }
    }
    if (bits > 8 && rises_in(bits - 8, bits)) {
      return "the last byte is in order, but the lower ones are not: is each pass stable?";
    }
  }
  return "every key is there, but they do not rise in " + lowest(bits);
}

inline bool expect_sorted(const Buffer<unsigned>& sorted, std::span<const unsigned> keys,
                          int bits) {
  const std::vector<unsigned> expected = sorted_by_low_bits(keys, bits);
  const std::span<const unsigned> got = sorted.values();
  const auto [wrong, right] = std::mismatch(got.begin(), got.end(), expected.begin());
  if (wrong == got.end() || has_own_sizes()) return expect_equal(sorted, expected);
  if (std::any_of(got.begin(), got.end(), is_unwritten<unsigned>)) {
    return expect_equal(sorted, expected);
  }
  const std::vector<unsigned> lost = lost_keys(keys, got);
  fail("sorted[" + std::to_string(wrong - got.begin()) + "] is " + show_key(*wrong) +
       " and should be " + show_key(*right) + "\n" +
       (lost.empty() ? describe_order(got, bits) : "the key " + show_key(lost[0]) + " is missing"));
  return false;
}

inline bool check_sort(const SortCase& sort_case, double work_per_key = 1) {
  const auto [n, bits, kind, calls] = sort_case;
  const Problem problem({{"n", n}, {"bits", bits}}, /*work=*/work_per_key * n);
  const auto keys = problem.input("keys", std::vector<unsigned>(n));
  const auto sorted = problem.output<unsigned>("sorted", n);
  const auto scratch = problem.scratch<std::byte>("scratch", sort_scratch_bytes(n));
  for (int call = 0; call < calls; ++call) {
    fill_keys(keys.values(), kind);
    if (!problem.call("radix_sort", keys, sorted, n, bits, scratch) ||
        !expect_sorted(sorted, keys.values(), bits)) {
      return false;
    }
  }
  return true;
}

// Stops at the first case that fails, so that one mistake is reported once.
inline void check_sorts(const std::vector<SortCase>& cases) {
  for (const SortCase& sort_case : cases) {
    if (!check_sort(sort_case)) return;
  }
}

}  // namespace gpulab::suite
