#include <gtest/gtest.h>

#include "attention_checks.h"

namespace gpulab::suite {
namespace {

int odd_size(int low, int high) { return random_int(low, high) | 1; }

}  // namespace

TEST(WholeTiles, RandomSizes) {
  check_attention({{random_int(2, 3), 128, 128 * random_int(1, 3)}});
}

TEST(Edges, RandomSizes) {
  check_attention({{2, odd_size(130, 190), odd_size(34, 62)},
                   {random_int(3, 5), odd_size(4, 30), odd_size(130, 190)}});
}
TEST(Edges, RaggedOnOneSide) {
  check_attention({{2, 64, odd_size(66, 94)}, {2, odd_size(66, 94), 64}});
}
TEST(Edges, MostRows) { check_attention({{8, 8192, 2}}); }
TEST(Repeats, RandomSizes) {
  const Attention attention({2, odd_size(4, 30), odd_size(34, 94)});
  if (attention.check()) attention.check();
}

TEST(Edges, EachKindOfScores) {
  const Attention attention({2, odd_size(66, 94), odd_size(130, 190)});
  for (const Scores scores :
       {Scores::high, Scores::low, Scores::spread, Scores::rising, Scores::falling}) {
    if (!attention.check(scores)) return;
  }
}

TEST(Scores, RisingInTwoHeads) {
  check_attention({{2, 128, 128 * random_int(1, 2)}}, Scores::rising);
}

TEST(LargeEdges, Ragged) { check_attention({{7, odd_size(2050, 2500), odd_size(3000, 3500)}}); }
TEST(LargeScores, FarApart) { check_attention({{4, 4096, 4096}}, Scores::spread); }

}  // namespace gpulab::suite
