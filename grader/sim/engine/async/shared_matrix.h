// Reads a `wgmma`'s matrix out of shared memory, with every check.
#pragma once

#include <span>

#include "sim/engine/async/async_work.h"
#include "sim/engine/async/warp_product.h"

namespace gpulab::sim {

struct SharedMatrix {
  MatrixDescriptor descriptor;
  bool is_transposed = false;
  unsigned first_line = 0;
  bool is_common = false;  // to the warpgroup's four warps, as B is
};

// For a whole warp. Each line that is suspect gets its shadow in `shadows`. The read joins the
// warp's open group of products.
void read_shared_matrix(const SharedMatrix& matrix, std::span<WarpProduct::Line> lines,
                        std::span<Shadow> shadows, const Op& op, Warp& warp);

}  // namespace gpulab::sim
