// Host memory given to cudaHostRegister, which kernels reach by the host's own pointers.
//
// It cannot be shared with the process. So a launch that touches it gets a mirror, which is fetched
// at the first touch, and whose changes are sent back when the launch has ended.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "sim/device/peer.h"
#include "sim/memory/memory.h"

namespace gpulab::sim {

class RegisteredMemory {
 public:
  struct Range {
    Address first = 0;
    std::size_t size = 0;
    Location registered_at;
  };

  RegisteredMemory(Memory& memory, Peer& peer);
  RegisteredMemory(const RegisteredMemory&) = delete;
  RegisteredMemory& operator=(const RegisteredMemory&) = delete;
  ~RegisteredMemory();

  void add(const Range& range) { ranges_[range.first] = range; }
  void remove(Address first) { ranges_.erase(first); }
  void clear() { ranges_.clear(); }
  std::size_t count() const { return ranges_.size(); }
  std::size_t total_bytes() const;
  // A range that holds any of these bytes, or null.
  const Range* find(Address first, std::size_t size = 1) const;

  bool has_mirrors() const { return !mirrors_.empty(); }
  // After each launch. The mirrors are then gone.
  void write_back();

 private:
  struct Mirror {
    Allocation allocation;
    std::vector<std::byte> fetched;
  };

  Allocation* mirror_of(Address address);

  Memory& memory_;
  Peer& peer_;
  std::map<Address, Range> ranges_;
  std::mutex mirrors_lock_;
  std::map<Address, Mirror> mirrors_;
};

}  // namespace gpulab::sim
