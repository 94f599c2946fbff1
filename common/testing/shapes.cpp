#include "common/testing/shapes.h"

#include "judge/suite.h"

namespace gpulab::suite {

std::vector<Shape> tiny_shapes() {
  std::vector<Shape> shapes;
  for (int m = 1; m <= 3; ++m) {
    for (int n = 1; n <= 3; ++n) {
      for (int k = 1; k <= 3; ++k) shapes.push_back({m, n, k});
    }
  }
  return shapes;
}

std::vector<Shape> every_order(Shape shape) {
  const auto [x, y, z] = shape;
  return {{x, y, z}, {x, z, y}, {y, x, z}, {y, z, x}, {z, x, y}, {z, y, x}};
}

int ragged_size(int low, int high) { return 2 * random_int(low / 2, (high - 1) / 2) + 1; }

int whole_size(int unit, int low, int high) { return unit * random_int(low, high); }

}  // namespace gpulab::suite
