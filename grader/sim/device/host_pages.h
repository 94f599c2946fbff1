// Managed and pinned memory, which the process maps at the device's own addresses.
//
// Its pages are closed to the process whenever work that may use them is issued, and are opened
// again fault by fault. That is how the device sees what the host touches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "sim/device/peer.h"
#include "sim/memory/memory.h"

namespace gpulab::sim {

// Where a part of managed memory lies. For pinned memory, `device` means that a kernel used it.
enum class Side : std::uint8_t { nowhere, host, device };

std::size_t host_page_bytes();

// Pages that the process can map too, and cannot resize.
class SharedPages {
 public:
  explicit SharedPages(std::size_t least_bytes);
  SharedPages(const SharedPages&) = delete;
  SharedPages& operator=(const SharedPages&) = delete;
  ~SharedPages();

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  Descriptor take_file() { return std::move(file_); }

 private:
  std::size_t size_;
  Descriptor file_;
  std::byte* data_ = nullptr;
};

struct Mapping {
  Allocation* allocation = nullptr;
  std::unique_ptr<SharedPages> pages;
  std::byte* own_data = nullptr;  // of a __managed__ variable, from before it was shared
  std::size_t chunk_bytes = 0;    // what migrates at once
  std::vector<Side> sides;        // by chunk
  // Offsets that enclose all that has been opened since the pages were last closed.
  std::size_t open_begin = 0;
  std::size_t open_end = 0;
  bool is_write_combined = false;
  bool watches_unset = false;  // host reads of bytes that nothing wrote
  // The host's first write, if it met an unset word, until the pages are next closed.
  std::optional<std::pair<std::size_t, wire::Stack>> first_write;
  wire::Stack tail_writer{};  // the last host write that opened the final chunk

  // Moves the chunks that hold these bytes. Returns how many bytes came from the other side.
  std::size_t move_to(Side side, std::size_t offset, std::size_t size);
  // How far the host has written past the allocation's end within its last page, if it has.
  std::optional<std::size_t> take_overrun() const;
};

class HostPages {
 public:
  HostPages(Memory& memory, Peer& peer) : memory_(memory), peer_(peer) {}
  HostPages(const HostPages&) = delete;
  HostPages& operator=(const HostPages&) = delete;
  ~HostPages();

  // Null when the address range is used up. The pages start closed.
  Allocation* allocate(std::size_t size, Residence residence, Location where);
  // Shares a __managed__ variable that the executor has placed.
  void share(Allocation& variable);
  // Unmaps an allocation that has been released, if it was mapped.
  void forget(const Allocation& allocation);

  Mapping* find(const Allocation* allocation);
  std::vector<Mapping*> opened();

  void open(Mapping& mapping, std::size_t offset, std::size_t size, bool may_write);
  void open_for_one_instruction(Mapping& mapping, std::size_t page_offset);
  // What the host wrote meanwhile then counts as set.
  void close(Mapping& mapping);

 private:
  Mapping& add(Allocation& allocation, std::unique_ptr<SharedPages> pages);
  void note_opened(Mapping& mapping, std::size_t offset, std::size_t size);

  Memory& memory_;
  Peer& peer_;
  std::map<Address, Mapping> mappings_;
  std::set<Address> opened_;
};

}  // namespace gpulab::sim
