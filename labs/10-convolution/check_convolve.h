// Calls the student's convolve and checks every pixel.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "common/testing/arrays.h"
#include "convolve.h"

namespace gpulab::suite {

struct ImageCase {
  int height = 0;
  int width = 0;
  int calls = 1;  // with the same pointers, and new pixels and weights
};

// Pixels and weights are from 1 to 2 in size, so each term is from 1 to 4. In any order, a float
// sum of n terms errs by less than (n + 1) * 2^-24 of their sizes' sum. That is 0.0006 here, far
// less than one lost term.
inline constexpr int kWeights = kSide * kSide;
inline constexpr double kAllowedError = (kWeights + 1) * 0x1p-24 * kWeights * 4;

inline void fill_away_from_zero(std::span<float> values) {
  fill_random(values);
  if (has_own_sizes()) return;
  for (float& value : values) value += std::copysign(1.0F, value);
}

// The right answer to one call, and the answers that common mistakes give.
struct Convolution {
  std::span<const float> image;
  std::span<const float> filter;
  int height = 0;
  int width = 0;

  std::vector<double> expected() const {
    std::vector<double> out(image.size());
    on_all_cores(height, [&](std::size_t y) {
      for (int k = 0; k < kWeights; ++k) {
        const int row = static_cast<int>(y) + k / kSide - kRadius;
        if (row < 0 || row >= height) continue;
        const int shift = k % kSide - kRadius;
        const double weight = filter[k];
        const int end = std::min(width, width - shift);
        for (int x = std::max(0, -shift); x < end; ++x) {
          out[y * width + x] += weight * image[row * width + x + shift];
        }
      }
    });
    return out;
  }

  std::vector<Elements> inputs_of(std::size_t index) const {
    const int y = static_cast<int>(index) / width;
    const int x = static_cast<int>(index) % width;
    const int left = std::max(x - kRadius, 0);
    const std::size_t count = std::min(x + kRadius + 1, width) - left;
    std::vector<Elements> inputs;
    for (int row = std::max(y - kRadius, 0); row <= std::min(y + kRadius, height - 1); ++row) {
      inputs.push_back({"image", static_cast<std::size_t>(row * width + left), count});
      const int weight = (row - y + kRadius) * kSide + left - x + kRadius;
      inputs.push_back({"filter", static_cast<std::size_t>(weight), count});
    }
    return inputs;
  }

  double pixel(int y, int x) const {
    return y >= 0 && y < height && x >= 0 && x < width ? image[y * width + x] : 0;
  }

  // An output, had each weight met `neighbour(y, x, down, right)`.
  template <typename Neighbour>
  auto output_with(Neighbour neighbour) const {
    return [this, neighbour](std::size_t index) {
      const int y = static_cast<int>(index) / width;
      const int x = static_cast<int>(index) % width;
      double sum = 0;
      for (int k = 0; k < kWeights; ++k) {
        sum += filter[k] * neighbour(y, x, k / kSide - kRadius, k % kSide - kRadius);
      }
      return sum;
    };
  }

  std::vector<Guess> guesses() const {
    const auto flipped = [this](int y, int x, int i, int j) { return pixel(y - i, x - j); };
    const auto transposed = [this](int y, int x, int i, int j) { return pixel(y + j, x + i); };
    const auto off_centre = [this](int y, int x, int i, int j) {
      return pixel(y + i + kRadius, x + j + kRadius);
    };
    const auto clamped = [this](int y, int x, int i, int j) {
      return pixel(std::clamp(y + i, 0, height - 1), std::clamp(x + j, 0, width - 1));
    };
    const auto wrapped = [this](int y, int x, int i, int j) -> double {
      const int index = (y + i) * width + x + j;
      return index >= 0 && index < height * width ? image[index] : 0;
    };
    return {
        {"the filter is flipped: filter[0][0] weighs the top left pixel", output_with(flipped)},
        {"the filter's rows and columns are swapped", output_with(transposed)},
        {"the filter's corner lies on the pixel, and its centre should", output_with(off_centre)},
        {"the edge's pixels are repeated outside the image, where 0 is due", output_with(clamped)},
        {"past the end of a row, pixels come from the next row, where 0 is due",
         output_with(wrapped)}};
  }
};

// The multiply-adds for a line of pixels and one line of the filter, leaving out ghost cells.
inline double terms_along(int length) {
  double terms = 0;
  for (int shift = -kRadius; shift <= kRadius; ++shift)
    terms += std::max(0, length - std::abs(shift));
  return terms;
}

inline bool check_convolve(const ImageCase& image_case) {
  const auto [height, width, calls] = image_case;
  const std::size_t pixels = static_cast<std::size_t>(height) * width;
  const double work = terms_along(height) * terms_along(width);
  Problem problem({{"height", height}, {"width", width}}, work, /*terms=*/work / pixels);
  problem.define({"pixels", pixels});
  const auto image = problem.input("image", std::vector<float>(pixels)).in_rows_of(width);
  const auto filter =
      problem.input("filter", std::vector<float>(kWeights)).in_rows_of(kSide).on_host();
  const auto out = problem.output<float>("out", pixels).in_rows_of(width);
  const Convolution convolution{image.values(), filter.values(), height, width};
  for (int i = 0; i < calls; ++i) {
    fill_away_from_zero(image.values());
    fill_away_from_zero(filter.values());
    if (!problem.call("convolve", image, filter, out, height, width)) return false;
    if (!expect_close(out, convolution.expected(), {.absolute = kAllowedError},
                      {.made_of = [&](std::size_t index) { return convolution.inputs_of(index); },
                       .guesses = convolution.guesses()})) {
      return false;
    }
  }
  return true;
}

// Stops at the first case that fails, so that one mistake is reported once.
inline void check_convolves(const std::vector<ImageCase>& cases) {
  for (const ImageCase& image_case : cases) {
    if (!check_convolve(image_case)) return;
  }
}

}  // namespace gpulab::suite
