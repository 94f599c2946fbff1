// Sizes that expose the usual mistakes.
#pragma once

#include <vector>

namespace gpulab::suite {

// A is m x k, B is k x n and C is m x n.
struct Shape {
  int m = 0;
  int n = 0;
  int k = 0;
};

// Every shape whose sizes are 1, 2 or 3.
std::vector<Shape> tiny_shapes();

// The same three sizes in all six orders, which tells m, n and k apart.
std::vector<Shape> every_order(Shape shape);

// A random odd size in the range, so a multiple of no usual block or tile.
int ragged_size(int low, int high);

// A random multiple of `unit`, from `low` to `high` times it.
int whole_size(int unit, int low, int high);

}  // namespace gpulab::suite
