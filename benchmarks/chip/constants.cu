// Measures the GPU and prints the `measured` table of its file in chips/.
#include "constant_cache.cuh"
#include "hopper_costs.cuh"
#include "host.cuh"
#include "memory.cuh"
#include "pipes.cuh"

int main() {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  const int sms = device.multiProcessorCount;
  const double cycles_per_ms = measure_cycles_per_ms();

  std::printf("# %s\n[measured]\n", device.name);
  print_constant("cycles_per_ms", cycles_per_ms, "an SM's clock");

  print_pipes();
  print_memory(sms, cycles_per_ms);
  print_constant_cache();
  print_hopper_costs();
  print_launches(sms, cycles_per_ms);
  print_copies();
}
