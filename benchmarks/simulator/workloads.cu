// Times the simulator, with every check and counter on, beside a plain loop that does the same job:
//   ./gpulab run benchmarks/simulator/workloads.cu [-- NAME... | -- list]
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "arrays.cuh"
#include "cooperation.cuh"
#include "first_course.cuh"
#include "irregular.cuh"
#include "maths.cuh"
#include "tensor_cores.cuh"

namespace {

struct Workload {
  const char* name;
  Result (*time)();
};

constexpr Workload kWorkloads[] = {
    {"product_naive", time_product<multiply_naively>},
    {"product_tiled", time_product<multiply_in_tiles>},
    {"product_wmma", time_tensor_product<multiply_by_wmma>},
    {"product_mma", time_tensor_product<multiply_by_mma>},
    {"addition", time_addition},
    {"saxpy", time_saxpy},
    {"one_block", time_one_block},
    {"look_ups", time_look_ups},
    {"scatter", time_scatter},
    {"transpose_naive", time_transpose<transpose_naively>},
    {"transpose_tiled", time_transpose<transpose>},
    {"stencil", time_stencil<float, relax, mean_of_neighbours>},
    {"blur", time_stencil<Pixel, blur, mean_of_square>},
    {"sobel", time_stencil<Pixel, sobel, edge_at>},
    {"jacobi", time_jacobi},
    {"medians", time_medians},
    {"edit_distance", time_edit_distance},
    {"sum_strides", time_sum<int, sum_by_strides, 64>},
    {"sum_shuffles", time_sum<int, sum_by_shuffles>},
    {"sum_tree", time_sum<int, sum_by_tree>},
    {"sum_fences", time_sum<int, sum_with_fences>},
    {"sum_floats", time_sum<float, sum_floats, kBlocks / 2>},
    {"sum_groups", time_sum<float, sum_by_groups, 1024>},
    {"sum_cub", time_sum<float, sum_by_cub>},
    {"scan_doubling", time_scan<scan>},
    {"scan_sweeps", time_scan<scan_by_sweeps, 2 * kBlock>},
    {"scan_cub", time_scan<scan_by_cub, kItemsPerThread * kBlock>},
    {"histogram_global", time_histogram<count_in_global, kBlocks>},
    {"histogram_shared", time_histogram<count_in_shared, 64>},
    {"radix_pass", time_radix_pass},
    {"async_pipeline", time_reversal<reverse_by_pipeline>},
    {"async_barrier", time_reversal<reverse_by_barrier>},
    {"hash_insertion", time_hash_insertion},
    {"edge_relaxation", time_edge_relaxation},
    {"breadth_first", time_breadth_first_search},
    {"merge", time_merge},
    {"ell_product", time_ell_product},
    {"recursion", time_recursion},
    {"double_functions", time_double_functions},
    {"gelu", time_gelu},
    {"hashing", time_hashing},
    {"rays", time_rays},
    {"fft", time_fft},
    {"layer_norm", time_layer_norm},
    {"attention", time_attention},
    {"half_pairs", time_pairs<half, half2>},
    {"bfloat_pairs", time_pairs<nv_bfloat16, nv_bfloat162>},
};

__global__ void do_nothing() {}

bool report(const Workload& workload) {
  const Result result = workload.time();
  std::printf("%-18s %9.1f %13.1f %8.1f%s\n", workload.name, result.plain_ms, result.simulated_ms,
              result.simulated_ms / result.plain_ms, result.right ? "" : "  WRONG");
  std::fflush(stdout);
  return result.right;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> names(argv + 1, argv + argc);
  if (names == std::vector<std::string>{"list"}) {
    for (const Workload& workload : kWorkloads) std::puts(workload.name);
    return 0;
  }
  std::vector<Workload> chosen;
  if (names.empty()) chosen.assign(std::begin(kWorkloads), std::end(kWorkloads));
  for (const std::string& name : names) {
    const Workload* found = std::find_if(std::begin(kWorkloads), std::end(kWorkloads),
                                         [&](const Workload& one) { return one.name == name; });
    if (found == std::end(kWorkloads)) {
      std::fprintf(stderr, "no workload is named %s; `list` gives the names\n", name.c_str());
      return 2;
    }
    chosen.push_back(*found);
  }

  // The first launch reads the PTX, which is no workload's cost.
  do_nothing<<<1, 1>>>();
  cudaDeviceSynchronize();

  std::printf("%-18s %9s %13s %8s\n", "", "loop, ms", "simulated, ms", "ratio");
  bool all_right = true;
  for (const Workload& workload : chosen) all_right &= report(workload);
  return all_right ? 0 : 1;
}
