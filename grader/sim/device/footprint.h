// Which bytes a kernel or a copy touched. Kept only for work that other work, or the host, may
// overlap.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>

#include "finding/finding.h"
#include "sim/checks/observer.h"
#include "sim/engine/launch.h"
#include "sim/memory/memory.h"

namespace gpulab::sim {

class ByteSet {
 public:
  void add(Address first, std::size_t size);
  void add(const ByteSet& other);

  // The lowest byte that is in both, if any.
  std::optional<Address> first_in(Address first, std::size_t size) const;
  std::optional<Address> first_in(const ByteSet& other) const;

  // A hash of what these bytes hold now.
  std::uint64_t digest(const Memory& memory) const;
  std::size_t memory_use() const { return pages_.size() * sizeof(Page); }

 private:
  static constexpr std::size_t kPageBytes = 4096;
  using Page = std::array<std::uint64_t, kPageBytes / 64>;

  std::unordered_map<Address, Page> pages_;  // by address over kPageBytes
};

// Allocating and freeing count as stores to all of the bytes.
enum class Lifetime : std::uint8_t { unchanged, begins, ends };

// What one source line did in one way.
struct Touched {
  AccessKind kind = AccessKind::load;
  // Volatile or system-scope: the program means it to be seen while the kernel runs.
  bool is_signal = false;
  unsigned element_bytes = 0;  // 0 if unknown
  Location at;                 // in a kernel; none for a copy
  ByteSet bytes;
  std::uint64_t digest = 0;  // of a store's bytes, just after the work ran
  Lifetime lifetime = Lifetime::unchanged;

  bool writes() const { return kind != AccessKind::load; }
  bool can_conflict_with(const Touched& other) const;
};

using Footprint = std::deque<Touched>;

// The part for the same line and the same way, which is added if there is none yet.
Touched& part_like(Footprint& footprint, const Touched& wanted);

// Whether it reads global memory in a way that is meant to see what others write meanwhile.
bool may_poll(const Kernel& kernel);

// Fills a footprint from a kernel's trace.
class FootprintRecorder : public Observer {
 public:
  FootprintRecorder(const ir::Module& module, Footprint& footprint)
      : module_(module), footprint_(footprint) {}

  std::unique_ptr<Observer> twin() const override;
  void join(Observer& twin) override;
  bool traces(std::uint64_t /*block*/) override { return true; }
  void trace(const WarpAccess& access, std::uint64_t block, unsigned warp,
             std::uint64_t phase) override;

 private:
  explicit FootprintRecorder(const ir::Module& module) : module_(module), footprint_(own_) {}

  Touched& part_for(const WarpAccess& access);

  const ir::Module& module_;
  Footprint own_;  // of a twin
  Footprint& footprint_;
  std::unordered_map<const ir::Instruction*, Touched*> parts_;
};

}  // namespace gpulab::sim
