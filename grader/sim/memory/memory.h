// The simulated GPU's global memory, and which of its bytes have been given a value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "chip/geometry.h"
#include "finding/finding.h"
#include "finding/release.h"

namespace gpulab::sim {

// Allocations lie far apart in this range, so an address names its object even when it overruns.
// Linux leaves the range free, so a host process can map managed memory at the same addresses.
constexpr Address kDeviceBegin = Address{1} << 44;
constexpr Address kDeviceEnd = Address{5} << 44;

// What unset memory reads as: a NaN in every float type, and a wild integer.
constexpr std::uint32_t kPoison = 0x7ff7ffa5;

enum class Residence {
  device,
  managed,
  pinned,
  global_variable,
  constant_variable,
  kernel_heap,
  array,  // a CUDA array
  mipmapped_array,
};

struct Region;

// While an allocation has the same one, it has the same bytes, and the same of them are unset.
using ContentsId = std::uint64_t;

// Of an allocation by `cudaMallocPitch` or `cudaMalloc3D`.
struct Rows {
  std::size_t pitch = 0;
  std::size_t width = 0;  // in bytes
  Location packed_by;     // a store that took the rows to lie end to end
};

struct Allocation {
  Address address = 0;  // page aligned
  std::size_t size = 0;
  Residence residence = Residence::device;
  std::byte* data = nullptr;  // null once released
  std::string name;           // "a", for messages; may be empty
  Location allocated_at;
  std::optional<Location> freed_at;
  unsigned element_bytes = 0;      // if a kernel has taken it as an array of plain numbers
  std::shared_ptr<Region> region;  // what the checks know of it
  ContentsId contents = 0;
  bool is_reserved = false;  // it keeps its address while released, as a graph's allocations do
  // For advice alone.
  Location allocators_caller;
  Release release;
  std::optional<Rows> rows;
  std::uint64_t writers_threads = 0;  // of the last launch that wrote to it

  bool contains(Address first, std::size_t bytes) const {
    return first - address <= size && bytes <= size - (first - address);
  }
};

// Bytes that left the device without a value.
struct UnsetBytes {
  std::size_t count = 0;
  std::size_t first = 0;  // offset in the allocation
  std::size_t longest_gap = 0;
  // One error for each unset value that a kernel stored there. Empty if the bytes were merely
  // never written.
  std::vector<Finding> causes;
};

// Neighbouring bytes that are unset for the same reason.
struct Gap {
  std::size_t offset = 0;
  std::size_t size = 0;
  std::uint8_t shadow = 0;

  bool operator==(const Gap&) const = default;
};

struct SavedContents {
  std::vector<std::byte> bytes;
  std::vector<Gap> gaps;

  std::size_t memory_use() const { return bytes.size() + gaps.capacity() * sizeof(Gap); }
};

class Memory {
 public:
  Memory();
  ~Memory();

  // The new bytes are unset. `backing`, if given, holds them, and outlives the allocation; it is
  // filled with poison. Returns null when the address range is used up.
  Allocation* allocate(std::size_t size, Residence residence, Location where,
                       std::byte* backing = nullptr);
  // The record stays, so that a later use can be named.
  void release(Allocation& allocation, Location where);
  // Gives a reserved allocation new, unset bytes.
  void renew(Allocation& allocation);

  // The allocation, live or released, that an address in or near it came from; null if none.
  Allocation* find(Address address) const;
  // The same for a kernel, which can reach registered host memory too.
  Allocation* reach(Address address) const;
  std::vector<Allocation*> live() const;

  // In all of these the range must lie inside a live allocation.
  void write(Allocation& to, std::size_t offset, std::span<const std::byte> bytes);
  // Before writes that together cover it all, which then need not be tracked.
  void expect_whole_write(Allocation& to);
  // As if nothing had ever written to it.
  void unset(Allocation& to);
  void fill(Allocation& to, std::size_t offset, std::size_t size, std::byte value);
  void copy(Allocation& to, std::size_t to_offset, Allocation& from, std::size_t from_offset,
            std::size_t size);
  // Unset bytes come out as poison.
  UnsetBytes read(Allocation& from, std::size_t offset, std::span<std::byte> bytes) const;
  // For values that reach the host: where a NaN among them came from, if a kernel made it.
  std::optional<Finding> take_cause_of_nan(std::span<const std::byte> values);
  // For memory that the host writes directly: words that no longer hold poison count as set.
  void notice_host_writes(Allocation& allocation, std::size_t offset, std::size_t size);

  // Gives it a new id, as the writes above do. Whoever runs a kernel calls this for what that
  // wrote.
  void note_change(Allocation& allocation) { allocation.contents = ++last_contents_; }
  // Nothing if that would take more than `most_bytes`.
  static std::optional<SavedContents> save(const Allocation& from, std::size_t most_bytes);
  static bool holds(const Allocation& allocation, const SavedContents& saved);
  void restore(Allocation& to, const SavedContents& saved);

  // Between launches. Logical time has 35 bits, which a run of many minutes could use up.
  void rewind_time_if_late();

  struct State;
  State& state() const { return *state_; }

 private:
  std::unique_ptr<State> state_;
  ContentsId last_contents_ = 0;
};

}  // namespace gpulab::sim
