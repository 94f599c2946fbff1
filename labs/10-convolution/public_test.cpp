#include <gtest/gtest.h>

#include "check_convolve.h"

namespace gpulab::suite {

TEST(WholeTiles, SeveralEachWay) { check_convolve({128, 256}); }

TEST(Edges, OffTheTile) { check_convolves({{19, 71}, {71, 19}}); }
TEST(Edges, JustPastTheTile) { check_convolves({{65, 130}, {62, 127}}); }
TEST(Edges, OnlyMultiplesOfFour) { check_convolve({12, 132}); }
TEST(Edges, SmallerThanTheFilter) { check_convolves({{1, 1}, {2, 5}, {6, 3}, {4, 4}}); }
TEST(Edges, TallestAndWidest) { check_convolves({{8192, 2}, {2, 8192}}); }

TEST(Repeats, NewValuesInTheSameArrays) { check_convolve({33, 47, /*calls=*/3}); }

TEST(Speed, Convolve) { check_convolve(on_gpu() ? ImageCase{4096, 4096} : ImageCase{512, 512}); }

// For `gpulab check --size`.
TEST(Own, Sizes) {
  check_convolve({own_size("height", 4, 1, 1024), own_size("width", 9, 1, 1024)});
}

}  // namespace gpulab::suite
