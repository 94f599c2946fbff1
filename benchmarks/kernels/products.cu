// The matrix products that the model was developed against.
#include "products.cuh"

int main(int argc, char** argv) {
  Products all;
  all.add("direct_8x8", direct<float, Walk::rows>, {8, 8}, {8, 8}, {1000, 2048});
  all.add("direct_32x8", direct<float, Walk::rows>, {32, 8}, {32, 8}, {256, 1000, 4096});
  all.add("direct_256x1", direct<float, Walk::rows>, {256, 1}, {256, 1}, {1024, 4096});
  all.add("direct_32x1", direct<float, Walk::rows>, {32, 1}, {32, 1}, {1024});
  all.add("direct_1x1", direct<float, Walk::rows>, {1, 1}, {1, 1}, {512});
  all.add("direct_columns_16x16", direct<float, Walk::columns>, {16, 16}, {16, 16}, {1000, 1024});
  all.add("direct_b_transposed", direct<float, Walk::b_transposed>, {32, 8}, {32, 8}, {1001, 1024});
  all.add("direct_sum_in_memory", direct<float, Walk::sum_in_memory>, {32, 32}, {32, 32}, {1024});
  all.add("direct_f64_32x32", direct<double, Walk::rows>, {32, 32}, {32, 32}, {512, 2048});
  all.add("direct_f64_columns", direct<double, Walk::columns>, {32, 32}, {32, 32}, {1024});
  all.add("direct_f64_sum_in_memory", direct<double, Walk::sum_in_memory>, {16, 16}, {16, 16},
          {1024});
  all.add("flat_64_blocks", flat_loop, {0, 0, 64}, 256, {1024, 2048});
  all.add("flat_528_blocks", flat_loop, {0, 0, 528}, 512, {1024, 2048});
  all.add("coarse_4", coarse<4>, {32, 32}, {32, 8});
  all.add("tiles_8", square_tiles<float, 8, 0>, {8, 8}, {8, 8});
  all.add("tiles_16_padded", square_tiles<float, 16, 1>, {16, 16}, {16, 16}, {256, 1024, 3072});
  all.add("tiles_24", square_tiles<float, 24, 0>, {24, 24}, {24, 24});
  all.add("tiles_32_padded_by_2", square_tiles<float, 32, 2>, {32, 32}, {32, 32}, {256, 2048});
  all.add("tiles_f64_16", square_tiles<double, 16, 0>, {16, 16}, {16, 16});
  all.add("tiles_f64_32_padded", square_tiles<double, 32, 1>, {32, 32}, {32, 32}, {2048});
  all.add("tiles_dynamic", dynamic_tiles, {16, 16}, {16, 16}, {2048}, 2 * 16 * 16 * 4);
  all.add_blocked<float, 8, 32, 64, 1, 1>("blocked_8x32x64_1x1");
  all.add_blocked<float, 32, 32, 32, 2, 2>("blocked_32x32x32_2x2");
  all.add_blocked<float, 32, 32, 32, 4, 1, Layout::interleaved>("blocked_32x32x32_4x1_interleaved");
  all.add_blocked<float, 64, 64, 16, 4, 4, Layout::interleaved>("blocked_64x64x16_4x4_interleaved");
  all.add_blocked<float, 64, 64, 8, 8, 8>("blocked_64x64x8_8x8");
  all.add_blocked<float, 128, 64, 16, 8, 4, Layout::a_transposed>(
      "blocked_128x64x16_8x4_transposed");
  all.add_blocked<float, 128, 128, 16, 8, 8, Layout::a_transposed>(
      "blocked_128x128x16_8x8_transposed");
  all.add_blocked<double, 64, 64, 8, 4, 4>("blocked_f64_64x64x8_4x4");
  all.add("prefetching_64x64x16", prefetching, {64, 64}, 256);
  return run_cases(all.cases, argc, argv);
}
