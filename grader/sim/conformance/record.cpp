// Runs the conformance cases on a GPU, and prints what h100.tsv holds.
//   record_conformance instructions.txt kernels.ptx [--values]
// With --values it prints every result instead, for finding where a digest went wrong.
#include <cuda_runtime_api.h>

#include <array>
#include <iostream>
#include <stdexcept>

#include "sim/conformance/cases.h"
#include "sim/conformance/layout.h"
#include "sim/engine/testing/rig.h"

namespace gpulab::conformance {
namespace {

void require_success(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void record(const Suite& suite, bool all_values) {
  const std::vector<std::uint64_t> inputs = make_inputs();
  std::vector<std::uint64_t> results(kThreads);
  void* in = nullptr;
  void* out = nullptr;
  require_success(cudaMalloc(&in, inputs.size() * sizeof inputs[0]));
  require_success(cudaMalloc(&out, results.size() * sizeof results[0]));
  require_success(
      cudaMemcpy(in, inputs.data(), inputs.size() * sizeof inputs[0], cudaMemcpyHostToDevice));
  cudaLibrary_t library = nullptr;
  require_success(
      cudaLibraryLoadData(&library, suite.ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));

  for (const Case& test : suite.cases) {
    cudaKernel_t kernel = nullptr;
    std::array<void*, 2> arguments{static_cast<void*>(&in), static_cast<void*>(&out)};
    require_success(cudaLibraryGetKernel(&kernel, library, test.kernel.c_str()));
    require_success(cudaMemset(out, 0, results.size() * sizeof results[0]));
    require_success(cudaLaunchKernel(kernel, kThreads / kBlockThreads, kBlockThreads,
                                     arguments.data(), 0, nullptr));
    require_success(cudaMemcpy(results.data(), out, results.size() * sizeof results[0],
                               cudaMemcpyDeviceToHost));
    std::cout << test.name << '\t' << (all_values ? "" : summarise(test, results)) << std::hex;
    for (std::size_t i = 0; all_values && i < results.size(); ++i) std::cout << results[i] << ' ';
    std::cout << '\n';
  }
}

}  // namespace
}  // namespace gpulab::conformance

int main(int argc, char** argv) try {
  using gpulab::sim::testing::text_of;
  namespace conformance = gpulab::conformance;
  if (argc < 3)
    throw std::runtime_error("usage: record_conformance instructions.txt kernels.ptx [--values]");
  conformance::record(conformance::suite_from_table(text_of(argv[1])), argc > 3);
  conformance::record(conformance::suite_from_kernels(text_of(argv[2])), argc > 3);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
