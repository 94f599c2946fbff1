// Measures the GPU and prints the time model's data file, grader/sim/model/h100.inc.
#include "host.cuh"
#include "memory.cuh"
#include "pipes.cuh"

int main() {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  const int sms = device.multiProcessorCount;
  const double cycles_per_ms = measure_cycles_per_ms();

  std::printf("// %s, as printed by benchmarks/chip/constants.cu.\n", device.name);
  print_constant("cycles_per_ms", cycles_per_ms, "an SM's clock");

  std::puts("\n// As the driver reports them.");
  print_constant("sms", sms, "multiprocessors");
  print_constant("sm_threads", device.maxThreadsPerMultiProcessor, "resident on each");
  print_constant("sm_blocks", device.maxBlocksPerMultiProcessor, "resident on each");
  print_constant("sm_registers", device.regsPerMultiprocessor, "on each");
  print_constant("sm_shared_bytes", static_cast<double>(device.sharedMemPerMultiprocessor),
                 "on each, at most");
  print_constant("reserved_shared_bytes", static_cast<double>(device.reservedSharedMemPerBlock),
                 "for each block");

  print_pipes();
  print_memory(sms, cycles_per_ms);
  print_launches(sms, cycles_per_ms);
  print_copies();
}
