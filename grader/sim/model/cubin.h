// Reads a kernel's machine code out of the ELF file that ptxas writes.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gpulab::sim::model {

// One instruction of 128 bits.
struct MachineWord {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  std::uint32_t ptx_line = 0;  // that it came from; 0 if none

  unsigned bits(unsigned first, unsigned count) const {
    return (first < 64 ? low >> first : high >> (first - 64)) & ((std::uint64_t{1} << count) - 1);
  }
};

// The functions that the kernel calls follow it. Empty if the file is damaged, lacks the kernel,
// or was built without -lineinfo.
std::vector<MachineWord> read_kernel(std::string_view cubin, std::string_view mangled_name);

// For each thread of the kernel; 0 if the file does not say.
unsigned registers_of(std::string_view cubin, std::string_view mangled_name);

}  // namespace gpulab::sim::model
