#include "sim/device/host_pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/device/wording.h"
#include "support/errors.h"

namespace gpulab::sim {
namespace {

// Linux allows a process about 65,000 mappings, and a partly open allocation takes several.
constexpr std::size_t kMostMappings = 20'000;
constexpr std::size_t kSmallestChunk = std::size_t{64} << 10;
constexpr std::size_t kLargestChunk = std::size_t{2} << 20;
constexpr std::size_t kChunksWanted = 256;
// Fills the last page past the allocation's end.
constexpr std::byte kCanary{0xcb};

}  // namespace

std::size_t host_page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

SharedPages::SharedPages(std::size_t least_bytes)
    : size_((least_bytes + host_page_bytes() - 1) / host_page_bytes() * host_page_bytes()),
      file_(memfd_create("gpulab-device", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  // Were the process able to shrink the file, our next access to it would be fatal.
  if (!file_ || ftruncate(file_.get(), static_cast<off_t>(size_)) != 0 ||
      fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    throw system_failure("cannot make shared memory");
  }
  void* mapped = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  if (mapped == MAP_FAILED) throw system_failure("cannot map shared memory");
  data_ = static_cast<std::byte*>(mapped);
}

SharedPages::~SharedPages() { munmap(data_, size_); }

std::size_t Mapping::move_to(Side side, std::size_t offset, std::size_t size) {
  std::size_t moved = 0;
  for (std::size_t chunk = offset / chunk_bytes;
       chunk < sides.size() && chunk * chunk_bytes < offset + size; ++chunk) {
    if (sides[chunk] != side && sides[chunk] != Side::nowhere) {
      moved += std::min(chunk_bytes, allocation->size - chunk * chunk_bytes);
    }
    sides[chunk] = side;
  }
  return moved;
}

std::optional<std::size_t> Mapping::take_overrun() const {
  std::optional<std::size_t> reach;
  for (std::size_t offset = allocation->size; offset < pages->size(); ++offset) {
    if (std::exchange(pages->data()[offset], kCanary) != kCanary) {
      reach = offset + 1 - allocation->size;
    }
  }
  return reach;
}

HostPages::~HostPages() {
  for (auto& [address, mapping] : mappings_) {
    if (mapping.own_data != nullptr) {
      mapping.allocation->data = mapping.own_data;
    } else {
      memory_.release(*mapping.allocation, {});
    }
  }
}

Allocation* HostPages::allocate(std::size_t size, Residence residence, Location where) {
  if (mappings_.size() >= kMostMappings) {
    throw lacking("more than 20,000 managed or pinned allocations at once");
  }
  auto pages = std::make_unique<SharedPages>(size);
  Allocation* allocation = memory_.allocate(size, residence, std::move(where), pages->data());
  if (allocation != nullptr) add(*allocation, std::move(pages)).watches_unset = true;
  return allocation;
}

void HostPages::share(Allocation& variable) {
  auto pages = std::make_unique<SharedPages>(std::max<std::size_t>(variable.size, 1));
  std::memcpy(pages->data(), variable.data, variable.size);
  std::byte* own_data = std::exchange(variable.data, pages->data());
  variable.residence = Residence::managed;
  Mapping& mapping = add(variable, std::move(pages));
  mapping.own_data = own_data;
  mapping.move_to(Side::device, 0, variable.size);
}

Mapping& HostPages::add(Allocation& allocation, std::unique_ptr<SharedPages> pages) {
  std::fill(pages->data() + allocation.size, pages->data() + pages->size(), kCanary);
  Mapping& mapping = mappings_[allocation.address];
  mapping.allocation = &allocation;
  mapping.pages = std::move(pages);
  mapping.chunk_bytes =
      std::clamp(std::bit_ceil(allocation.size / kChunksWanted), kSmallestChunk, kLargestChunk);
  mapping.sides.resize((allocation.size + mapping.chunk_bytes - 1) / mapping.chunk_bytes);
  peer_.map(allocation.address, mapping.pages->size(), mapping.pages->take_file());
  return mapping;
}

void HostPages::forget(const Allocation& allocation) {
  const Mapping* mapping = find(&allocation);
  if (mapping == nullptr) return;
  peer_.direct({wire::Directive::unmap, allocation.address, mapping->pages->size()});
  opened_.erase(allocation.address);
  mappings_.erase(allocation.address);
}

Mapping* HostPages::find(const Allocation* allocation) {
  const auto found = allocation != nullptr ? mappings_.find(allocation->address) : mappings_.end();
  return found != mappings_.end() ? &found->second : nullptr;
}

std::vector<Mapping*> HostPages::opened() {
  std::vector<Mapping*> all;
  all.reserve(opened_.size());
  for (const Address address : opened_) all.push_back(&mappings_.at(address));
  return all;
}

void HostPages::open(Mapping& mapping, std::size_t offset, std::size_t size, bool may_write) {
  const std::size_t lead = offset % host_page_bytes();
  const wire::Word access = may_write ? PROT_READ | PROT_WRITE : PROT_READ;
  note_opened(mapping, offset - lead, size + lead);
  peer_.direct(
      {wire::Directive::protect, mapping.allocation->address + offset - lead, size + lead, access});
}

void HostPages::open_for_one_instruction(Mapping& mapping, std::size_t page_offset) {
  note_opened(mapping, page_offset, host_page_bytes());
  peer_.direct(
      {wire::Directive::step, mapping.allocation->address + page_offset, host_page_bytes()});
}

void HostPages::note_opened(Mapping& mapping, std::size_t offset, std::size_t size) {
  const bool is_first = opened_.insert(mapping.allocation->address).second;
  const std::size_t end = (offset + size + host_page_bytes() - 1) / host_page_bytes();
  mapping.open_begin = is_first ? offset : std::min(mapping.open_begin, offset);
  mapping.open_end = std::max(is_first ? 0 : mapping.open_end, end * host_page_bytes());
}

void HostPages::close(Mapping& mapping) {
  Allocation& allocation = *mapping.allocation;
  if (opened_.erase(allocation.address) == 0) return;
  const std::size_t begin = std::min(mapping.open_begin, allocation.size);
  memory_.notice_host_writes(allocation, begin,
                             std::min(mapping.open_end, allocation.size) - begin);
  peer_.direct({wire::Directive::protect, allocation.address + mapping.open_begin,
                mapping.open_end - mapping.open_begin, PROT_NONE});
}

}  // namespace gpulab::sim
