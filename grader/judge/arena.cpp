#include "judge/arena.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "common/testing/suite.h"
#include "support/errors.h"

namespace gpulab::judge {
namespace {

std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

class GpuArena final : public SharedArena {
 public:
  Place allocate(std::size_t size, const std::string& /*name*/) override {
    // The driver packs smaller allocations together, and would share their neighbours too.
    constexpr std::size_t kUnit = 2 << 20;
    return {.block = take_block(round_up(std::max<std::size_t>(size, 1), kUnit)), .size = size};
  }

  harness::Argument pointer(const Place& place) override {
    return {.kind = harness::Kind::device_block,
            .block = address(place),
            .bytes = handles_[place.block]};
  }

  void write(const Place& place, std::span<const std::byte> bytes) override {
    context_.write(address(place), bytes);
  }

  void unset(const Place& place) override {
    context_.fill(address(place), suite::kUnwritten, round_up(place.size, 4) / 4);
  }

  void read(const Place& place, std::span<std::byte> bytes) override {
    context_.read(address(place) + place.offset, bytes);
  }

  void write_stripes(const Place& place, const gpu::Stripes& stripes,
                     std::span<const std::byte> packed) override {
    context_.write(address(place), stripes, packed);
  }

  std::vector<std::byte> read_stripes(const Place& place, const gpu::Stripes& stripes) override {
    std::vector<std::byte> packed(stripes.bytes());
    context_.read(address(place), stripes, packed);
    return packed;
  }

 private:
  std::uint64_t new_block(std::size_t capacity) override {
    const gpu::Address block = context_.allocate(capacity);
    handles_.push_back(context_.share(block));
    return block;
  }

  gpu::Address address(const Place& place) const { return block_of(place).address; }

  gpu::Context context_;
  std::vector<gpu::SharingHandle> handles_;
};

}  // namespace

std::unique_ptr<SharedArena> make_gpu_arena() { return std::make_unique<GpuArena>(); }

void SharedArena::release(const Place& place) { blocks_[place.block].in_use = false; }

std::uint64_t SharedArena::take_block(std::size_t capacity) {
  Block* best = nullptr;
  for (Block& block : blocks_) {
    if (block.in_use || block.capacity < capacity) continue;
    if (best == nullptr || block.capacity < best->capacity) best = &block;
  }
  if (best == nullptr) best = &blocks_.emplace_back(Block{new_block(capacity), capacity});
  best->in_use = true;
  return best - blocks_.data();
}

HostArena::HostArena() : file_(memfd_create("buffers", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  // Unsealed, the student's process could cut the file short and crash the judge.
  if (!file_ || fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0) {
    throw system_failure("cannot make shared memory");
  }
  new_block(harness::kLargestPage);
}

HostArena::~HostArena() {
  for (const std::span<std::byte> mapping : mappings_) munmap(mapping.data(), mapping.size());
}

std::uint64_t HostArena::new_block(std::size_t capacity) {
  const auto offset = static_cast<off_t>(end_);
  if (fallocate(file_.get(), 0, offset, static_cast<off_t>(capacity)) != 0) {
    throw system_failure("cannot grow shared memory");
  }
  void* data = mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), offset);
  if (data == MAP_FAILED) throw system_failure("cannot map shared memory");
  mappings_.emplace_back(static_cast<std::byte*>(data), capacity);
  return std::exchange(end_, end_ + capacity);
}

harness::Signals& HostArena::signals() const {
  return *reinterpret_cast<harness::Signals*>(mappings_.front().data());
}

// At the end of its block, aligned as malloc would, so that an overrun faults at once.
Place HostArena::allocate(std::size_t size, const std::string& /*name*/) {
  const std::size_t padded = round_up(size, alignof(std::max_align_t));
  Place place{.block = take_block(round_up(padded + 1, harness::kLargestPage)), .size = size};
  place.offset = block_of(place).capacity - padded;
  return place;
}

harness::Argument HostArena::pointer(const Place& place) {
  return {.kind = harness::Kind::host_block,
          .integer = static_cast<std::int64_t>(place.offset),
          .block = block_of(place).address,
          .size = block_of(place).capacity};
}

std::span<std::byte> HostArena::bytes_of(const Place& place) const {
  return mappings_[place.block + 1].subspan(place.offset, place.size);
}

void HostArena::write(const Place& place, std::span<const std::byte> bytes) {
  std::copy(bytes.begin(), bytes.end(), bytes_of(place).begin());
}

void HostArena::unset(const Place& place) {
  std::fill_n(reinterpret_cast<std::uint32_t*>(bytes_of(place).data()), round_up(place.size, 4) / 4,
              suite::kUnwritten);
}

void HostArena::read(const Place& place, std::span<std::byte> bytes) {
  std::copy_n(bytes_of(place).begin(), bytes.size(), bytes.begin());
}

void HostArena::write_stripes(const Place& place, const gpu::Stripes& stripes,
                              std::span<const std::byte> packed) {
  stripes.scatter(packed, bytes_of(place));
}

std::vector<std::byte> HostArena::read_stripes(const Place& place, const gpu::Stripes& stripes) {
  return stripes.gather(bytes_of(place));
}

}  // namespace gpulab::judge
