#include <gtest/gtest.h>

#include "check_histogram.h"

namespace gpulab::suite {

TEST(WholeVectors, Short) { check_histogram({.n = 4096}); }
TEST(WholeVectors, Long) { check_histogram({.n = 1 << 17}); }

TEST(AnySize, Ragged) { check_histograms({{.n = 1003}, {.n = 70'015}, {.n = 17}}); }
TEST(AnySize, FewOrNone) { check_histograms({{.n = 1}, {.n = 0}, {.n = 3}, {.n = 15}}); }
TEST(AnySize, NewBytesInTheSameArray) { check_histogram({.n = 20'011, .calls = 2}); }

TEST(AnyData, AllEqual) { check_histogram({.n = 300'000, .kind = Bytes::equal}); }
TEST(AnyData, Runs) { check_histogram({.n = 40'000, .kind = Bytes::in_runs}); }
TEST(AnyData, Skewed) { check_histogram({.n = 40'000, .kind = Bytes::skewed}); }

std::size_t speed_size() { return on_gpu() ? 1 << 27 : 1 << 24; }

TEST(Speed, Random) { check_histogram({.n = speed_size()}); }
TEST(Speed, Skewed) { check_histogram({.n = speed_size(), .kind = Bytes::skewed}); }

// For `gpulab check --size`.
TEST(Own, Sizes) {
  check_histogram({.n = static_cast<std::size_t>(own_size("n", 20, 0, 1 << 20))});
}

}  // namespace gpulab::suite
