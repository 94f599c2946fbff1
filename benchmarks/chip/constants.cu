// Measures the GPU and prints the time model's data file, grader/sim/model/h100.h.
#include "host.cuh"
#include "memory.cuh"
#include "pipes.cuh"

int main() {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  const int sms = device.multiProcessorCount;
  const double cycles_per_ms = measure_cycles_per_ms();

  std::printf("// %s, as printed by benchmarks/chip/constants.cu.\n", device.name);
  std::puts("#pragma once\n\nnamespace gpulab::sim::chip {\n");
  print_constant("kCyclesPerMs", cycles_per_ms, "an SM's clock");

  std::puts("\n// As the driver reports them.");
  print_constant("kSms", sms, "multiprocessors");
  print_constant("kSmThreads", device.maxThreadsPerMultiProcessor, "resident on each");
  print_constant("kSmBlocks", device.maxBlocksPerMultiProcessor, "resident on each");
  print_constant("kSmRegisters", device.regsPerMultiprocessor, "on each");
  print_constant("kSmSharedBytes", static_cast<double>(device.sharedMemPerMultiprocessor),
                 "on each, at most");
  print_constant("kL2Bytes", device.l2CacheSize / 2.0, "in each of L2's halves");
  print_constant("kReservedSharedBytes", static_cast<double>(device.reservedSharedMemPerBlock),
                 "for each block");

  print_pipes();
  print_memory(sms, cycles_per_ms);
  print_launches(sms, cycles_per_ms);
  print_copies();
  std::puts("\n}  // namespace gpulab::sim::chip");
}
