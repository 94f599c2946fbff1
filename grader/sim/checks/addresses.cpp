#include "sim/checks/addresses.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpulab::sim {
namespace {

Finding about(const BadAccess& access, const char* kind, std::string message, std::string help) {
  return {.kind = kind,
          .message = std::move(message),
          .locations = {access.witness.doing(access.writes ? "writes" : "reads")},
          .notes = {access.witness.context()},
          .help = std::move(help)};
}

const char* participle(const BadAccess& access) { return access.writes ? "written" : "read"; }

// Where Linux puts a process's data: the program and its heap low, the rest near the top.
bool looks_like_host_address(Address address) {
  constexpr Address kFirstProgramByte = 0x400000;
  constexpr Address kLowEnd = Address{1} << 36;
  constexpr Address kHighBegin = Address{0x55} << 40;
  constexpr Address kHighEnd = Address{1} << 48;
  return (address >= kFirstProgramByte && address < kLowEnd) ||
         (address >= kHighBegin && address < kHighEnd);
}

std::string overrun_help(const Region& region) {
  if (region.space == ir::Space::local || region.space == ir::Space::constant)
    return "keep the index below the array's declared size";
  if (region.sized_by_launch) {
    return "give an `extern __shared__` array's size, in bytes, as the launch's third argument: "
           "`<<<grid, block, count * sizeof(float)>>>`; then check the index";
  }
  if (region.space != ir::Space::shared) {
    return "guard the access with a bounds check, since the grid usually has more threads than "
           "there are elements; then check the index's strides and the size that was allocated";
  }
  return "index shared memory by the position in the block (`threadIdx`), and check that the array "
         "is as large as the block needs";
}

}  // namespace

Finding describe_overrun(const BadAccess& access, const Region& region) {
  const ir::Instruction& instruction = *access.witness.instruction;
  const bool before = static_cast<std::int64_t>(access.address - region.address) < 0;
  const std::size_t elements = region.size / element_bytes(instruction);
  // A vector access may begin inside the object; name its first element that does not.
  const Address end = region.address + elements * element_bytes(instruction);
  const Address outside = before ? access.address : std::max(access.address, end);
  std::string limit =
      elements == 1 ? "there is only 1" : fmt::format("there are only {}", elements);
  if (region.sized_by_launch && region.size == 0) limit = "the launch gives it no memory";
  if (before) limit = "indices start at 0";
  Finding finding = about(access, "out-of-bounds",
                          fmt::format("{} is {}, but {}", element_of(region, outside, instruction),
                                      participle(access), limit),
                          overrun_help(region));
  if (region.sized_by_launch) {
    add_host_location(finding, access.witness.scene->launched_at,
                      fmt::format("launched here with {} bytes of shared memory", region.size));
  }
  add_host_location(finding, region.allocated_at,
                    fmt::format("{} bytes allocated here", region.size));
  return finding;
}

Finding describe_use_after_free(const BadAccess& access, const std::string& name,
                                const Location& freed_at) {
  Finding finding =
      about(access, "use-after-free",
            fmt::format("{} is {} after it was freed", name.empty() ? "memory" : "`" + name + "`",
                        participle(access)),
            "free it only after the last kernel that uses it");
  add_host_location(finding, freed_at, "freed here");
  add_host_location(finding, access.witness.scene->launched_at, "the kernel is launched here");
  return finding;
}

Finding describe_misalignment(const BadAccess& access, const Region& region) {
  return about(
      access, "misaligned",
      fmt::format("an access of {0} bytes starts at byte {1} of {2}, which is not aligned to {0}",
                  access.bytes, static_cast<std::int64_t>(access.address - region.address),
                  name_of(region)),
      access.bytes <= 8
          ? "a value must start at a multiple of its own size: check pointer casts, and "
            "where one buffer is cut into several, put the widest type first"
          : "a `float4` access must start at a multiple of 4 floats, and a row does so only if its "
            "length is one; use single elements where that does not hold, and declare shared "
            "arrays "
            "`alignas(16)`");
}

Finding describe_wild_pointer(const BadAccess& access) {
  constexpr Address kNearNull = 0x400000;
  Finding finding;
  if (access.address < kNearNull) {
    finding = about(access, "out-of-bounds",
                    fmt::format("a null pointer is {} in a kernel", participle(access)),
                    "check that `cudaMalloc` was called for this pointer, and that it succeeded");
  } else if (looks_like_host_address(access.address)) {
    finding = about(access, "wrong-side",
                    fmt::format("host memory is {} in a kernel", participle(access)),
                    "allocate with `cudaMalloc`, copy the data over with `cudaMemcpy`, and pass "
                    "the device pointer; pointers inside a struct need the same");
  } else {
    finding = about(access, "out-of-bounds",
                    fmt::format("an address far outside every object is {}", participle(access)),
                    "check the index for overflow and for unsigned values that go below 0, and "
                    "that the pointer has been set");
  }
  add_host_location(finding, access.witness.scene->launched_at, "the kernel is launched here");
  return finding;
}

}  // namespace gpulab::sim
