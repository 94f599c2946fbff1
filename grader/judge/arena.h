// Memory that the judge owns and a student's process gets pointers into.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/harness/harness_protocol.h"
#include "gpu/card.h"
#include "gpu/stripes.h"
#include "support/descriptor.h"

namespace gpulab::judge {

struct Place {
  std::uint64_t block = 0;  // means something only to its arena
  std::size_t offset = 0;
  std::size_t size = 0;
};

class Arena {
 public:
  virtual ~Arena() = default;

  virtual Place allocate(std::size_t size, const std::string& name) = 0;
  virtual void release(const Place& place) = 0;
  virtual harness::Argument pointer(const Place& place) = 0;
  virtual void write(const Place& place, std::span<const std::byte> bytes) = 0;
  virtual void unset(const Place& place) = 0;
  virtual void read(const Place& place, std::span<std::byte> bytes) = 0;
};

// Real memory, which both processes map. Blocks are reused and never freed, since the other
// process keeps them open.
class SharedArena : public Arena {
 public:
  void release(const Place& place) override;

  virtual void write_stripes(const Place& place, const gpu::Stripes& stripes,
                             std::span<const std::byte> packed) = 0;
  virtual std::vector<std::byte> read_stripes(const Place& place, const gpu::Stripes& stripes) = 0;

 protected:
  struct Block {
    std::uint64_t address = 0;
    std::size_t capacity = 0;
    bool in_use = true;
  };

  // The index of a free block that is large enough, or else of a new one.
  std::uint64_t take_block(std::size_t capacity);
  const Block& block_of(const Place& place) const { return blocks_[place.block]; }

 private:
  virtual std::uint64_t new_block(std::size_t capacity) = 0;

  std::vector<Block> blocks_;
};

class HostArena final : public SharedArena {
 public:
  HostArena();
  ~HostArena() override;

  int descriptor() const { return file_.get(); }
  harness::Signals& signals() const;

  Place allocate(std::size_t size, const std::string& name) override;
  harness::Argument pointer(const Place& place) override;
  void write(const Place& place, std::span<const std::byte> bytes) override;
  void unset(const Place& place) override;
  void read(const Place& place, std::span<std::byte> bytes) override;
  void write_stripes(const Place& place, const gpu::Stripes& stripes,
                     std::span<const std::byte> packed) override;
  std::vector<std::byte> read_stripes(const Place& place, const gpu::Stripes& stripes) override;

 private:
  std::uint64_t new_block(std::size_t capacity) override;
  std::span<std::byte> bytes_of(const Place& place) const;

  Descriptor file_;
  std::vector<std::span<std::byte>> mappings_;  // the signals, then each block
  std::uint64_t end_ = 0;
};

std::unique_ptr<SharedArena> make_gpu_arena();

}  // namespace gpulab::judge
