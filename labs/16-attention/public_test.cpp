#include <gtest/gtest.h>

#include "attention_checks.h"

namespace gpulab::suite {

TEST(WholeTiles, OneHead) { check_attention({{.heads = 1, .m = 128, .n = 256}}); }
TEST(WholeTiles, TwoHeads) { check_attention({{2, 256, 128}}); }

TEST(Edges, OneToThree) { check_attention({{1, 1, 1}, {1, 2, 3}, {2, 3, 1}, {3, 1, 2}}); }
TEST(Edges, OffTheTile) { check_attention({{2, 37, 71}, {3, 131, 19}}); }
TEST(Edges, OneOffATile) { check_attention({{1, 63, 129}, {1, 129, 63}}); }
// Larger than the tests of Scores, since a report opens with the smallest failure.
TEST(Edges, LowScoresOffTheTile) { check_attention({{1, 131, 165}}, Scores::low); }
TEST(Edges, MostHeads) { check_attention({{256, 2, 3}}); }
TEST(Edges, MostQueries) { check_attention({{1, 8192, 2}}); }
TEST(Edges, MostKeys) { check_attention({{1, 2, 8192}}); }
TEST(Repeats, NewValuesInTheSameArrays) {
  const Attention attention({2, 9, 40});
  if (attention.check()) attention.check();
}

TEST(Scores, FarApart) { check_attention({{2, 128, 128}}, Scores::spread); }
TEST(Scores, AllLow) { check_attention({{1, 128, 128}}, Scores::low); }
TEST(Scores, AllHigh) { check_attention({{1, 128, 128}}, Scores::high); }
TEST(Scores, Rising) { check_attention({{1, 128, 256}}, Scores::rising); }
TEST(Scores, Falling) { check_attention({{1, 128, 256}}, Scores::falling); }

TEST(Speed, Attention) {
  check_attention({on_gpu() ? Sizes{16, 4096, 4096} : Sizes{1, 512, 1024}});
}

// For `gpulab check --size`.
TEST(Own, Sizes) {
  check_attention(
      {{own_size("heads", 1, 1, 8), own_size("m", 2, 1, 512), own_size("n", 3, 1, 512)}});
}

}  // namespace gpulab::suite
