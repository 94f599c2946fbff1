// Inputs for attention, its exact result, and how close an answer must come to that.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "attention.h"
#include "common/testing/arrays.h"

namespace gpulab::suite {

struct Sizes {
  int heads, m, n;
};

enum class Scores {
  ordinary,  // mostly from -4 to 4
  spread,    // hundreds apart
  low,       // all near -900
  high,      // all near 900
  rising,    // from -900 at the first key to 900 at the last
  falling,
};

inline void fill_queries_and_keys(std::span<float> q, std::span<float> k, int n, Scores scores) {
  const double limit = scores == Scores::spread ? 16 : 2;
  fill_random(q, -limit, limit);
  fill_random(k, -limit, limit);
  if (scores == Scores::ordinary || scores == Scores::spread) return;
  // One column gives each key's scores their level.
  const int column = random_int(0, kHeadSize - 1);
  for (std::size_t i = column; i < q.size(); i += kHeadSize) q[i] = 80;
  for (std::size_t i = column; i < k.size(); i += kHeadSize) {
    const double along =
        scores == Scores::low || scores == Scores::high ? 1 : (i / kHeadSize % n + 0.5) / n;
    k[i] = (scores == Scores::high || scores == Scores::rising ? 90 : -90) * (2 * along - 1);
  }
}

// One query's attention, in float64.
class Query {
 public:
  Query(const float* query, const float* keys, const float* values, int n)
      : values_(values), weights_(n) {
    for (double& score : weights_) {
      double size = 0;
      for (int i = 0; i < kHeadSize; ++i) {
        const double term = double{query[i]} * *keys++ / 8;
        score += term;
        size += std::abs(term);
      }
      largest_ = std::max(largest_, score);
      score_roundings_ = std::max(score_roundings_, 4 * size + 64 * std::abs(score));
    }
    for (double& weight : weights_) total_ += weight = std::exp(weight - largest_);
  }

  double output(int column) const {
    return sum(column, [](double weight, double value) { return weight * value; }) / total_;
  }

  // An error in a score is a relative error in its weight, so large scores are allowed more.
  double allowed_error(int column) const {
    const double roundings = 64 + 4 * std::sqrt(weights_.size()) + score_roundings_;
    const auto size = [](double weight, double value) { return weight * std::abs(value); };
    return roundings * 0x1p-24 * sum(column, size) / total_;
  }

  // What some mistakes give.
  double undivided(int column) const { return output(column) * total_; }
  double unscaled(int column) const {
    const auto weigh = [](double weight, double value) { return std::pow(weight, 8) * value; };
    return sum(column, weigh) /
           sum(column, [&](double weight, double) { return weigh(weight, 1); });
  }
  double padded(int column, int tile) const {
    const std::size_t padding = (tile - weights_.size() % tile) % tile;
    return undivided(column) / (total_ + padding * std::exp(-largest_));
  }
  double never_shrunk(int column) const {
    double most = 0;
    const auto weigh = [&](double weight, double value) {
      most = std::max(most, weight);
      return weight / most * value;
    };
    return sum(column, weigh) / total_;
  }

 private:
  template <typename Term>
  double sum(int column, Term term) const {
    double result = 0;
    const float* value = values_ + column;
    for (const double weight : weights_) {
      result += term(weight, *value);
      value += kHeadSize;
    }
    return result;
  }

  const float* values_;
  std::vector<double> weights_;  // the largest is 1
  double largest_ = -HUGE_VAL, total_ = 0, score_roundings_ = 0;
};

class Attention {
 public:
  explicit Attention(Sizes sizes)
      : sizes_(sizes),
        rows_(sizes.heads * sizes.m),
        problem_({{"heads", sizes.heads}, {"m", sizes.m}, {"n", sizes.n}},
                 2.0 * kHeadSize * rows_ * sizes.n, /*terms=*/sizes.n),
        q_(input("q", sizes.m)),
        k_(input("k", sizes.n)),
        v_(input("v", sizes.n)),
        out_(problem_.output<float>("out", rows_ * kHeadSize).in_rows_of(kHeadSize)) {
    problem_.define({"scores", 1.0 * rows_ * sizes.n});
  }

  // Calls the answer with new values in the same arrays, and says whether it was right.
  bool check(Scores scores = Scores::ordinary) const {
    fill_queries_and_keys(q_.values(), k_.values(), sizes_.n, scores);
    fill_random(v_.values());
    if (!problem_.call("attention", q_, k_, v_, out_, sizes_.heads, sizes_.m, sizes_.n))
      return false;

    std::vector<double> expected(out_.values().begin(), out_.values().end()), allowed(out_.size());
    const std::vector<int> rows = rows_to_check();
    on_all_cores(rows.size(), [&](std::size_t i) {
      const Query query = query_of(rows[i]);
      for (int column = 0; column < kHeadSize; ++column) {
        expected[rows[i] * kHeadSize + column] = query.output(column);
        allowed[rows[i] * kHeadSize + column] = query.allowed_error(column);
      }
    });
    return expect_close(out_, expected, {.relative = 1, .magnitudes = allowed}, explanation());
  }

 private:
  Buffer<float> input(const char* name, int rows) const {
    return problem_.input(name, std::vector<float>(sizes_.heads * rows * kHeadSize))
        .in_rows_of(kHeadSize);
  }

  std::size_t start_of_head(int row) const { return row / sizes_.m * sizes_.n * kHeadSize; }

  Query query_of(int row) const {
    return {&q_[row * kHeadSize], &k_[start_of_head(row)], &v_[start_of_head(row)], sizes_.n};
  }

  // All, up to 2^21 scores. Beyond that, one row at random from each run of rows, or else a row of
  // the run that holds something other than a mean of values.
  std::vector<int> rows_to_check() const {
    const int run = static_cast<int>(std::ceil(1.0 * rows_ * sizes_.n / (1 << 21)));
    std::vector<int> rows;
    for (int first = 0; first < rows_; first += run) {
      const int count = std::min(run, rows_ - first);
      const float *begin = &out_[first * kHeadSize], *end = begin + count * kHeadSize;
      const float* odd = std::find_if(begin, end, [](float x) { return !(std::abs(x) <= 1); });
      rows.push_back(first + (odd != end ? (odd - begin) / kHeadSize : random_int(0, count - 1)));
    }
    return rows;
  }

  Explanation explanation() const {
    const auto guess = [this](const char* cause, auto mistake, auto... more) {
      return Guess{cause, [=, this](std::size_t i) {
                     return (query_of(i / kHeadSize).*mistake)(i % kHeadSize, more...);
                   }};
    };
    std::vector<Guess> guesses = {
        guess("the sums were never divided by the total of the weights", &Query::undivided),
        guess("the scores were not divided by 8", &Query::unscaled),
        guess("a new largest score shrinks the total, but not the sums", &Query::never_shrunk)};
    for (const int tile : {16, 32, 64, 128}) {
      guesses.push_back(guess("the keys past the end of a tile get a score of 0, and so a weight",
                              &Query::padded, tile));
    }
    const auto made_of = [this](std::size_t i) -> std::vector<Elements> {
      const std::size_t head = start_of_head(i / kHeadSize), n = sizes_.n;
      return {{"q", i - i % kHeadSize, kHeadSize},
              {"k", head, n * kHeadSize},
              {"v", head + i % kHeadSize, n, kHeadSize}};
    };
    return {.made_of = made_of, .guesses = guesses};
  }

  Sizes sizes_;
  int rows_;
  Problem problem_;
  Buffer<float> q_, k_, v_, out_;
};

inline void check_attention(const std::vector<Sizes>& cases, Scores scores = Scores::ordinary) {
  for (const Sizes& sizes : cases) {
    if (!Attention(sizes).check(scores)) return;
  }
}

}  // namespace gpulab::suite
