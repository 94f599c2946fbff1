#include "sim/device/footprint.h"

#include <algorithm>
#include <bit>

namespace gpulab::sim {
namespace {

// The bits of [first, end) in the 64-byte group that holds `first`.
std::uint64_t group_mask(Address first, Address end) {
  const std::uint64_t count = std::min<std::uint64_t>(end - first, 64);
  return ~std::uint64_t{0} >> (64 - count) << first % 64;
}

Address next_multiple(Address address, std::size_t step) { return (address / step + 1) * step; }

constexpr std::uint64_t kPrime = 0x100000001b3;

// Of those of 64 bytes that have their bit set.
std::uint64_t hash_of_bytes(const std::byte* bytes, std::uint64_t bits) {
  const auto* const text = reinterpret_cast<const char*>(bytes);
  if (bits == ~std::uint64_t{0}) return std::hash<std::string_view>()({text, 64});
  std::uint64_t hash = 0;
  for (; bits != 0; bits &= bits - 1) {
    hash = (hash ^ static_cast<std::uint8_t>(text[std::countr_zero(bits)])) * kPrime;
  }
  return hash;
}

auto identity_of(const Touched& part) {
  return std::tie(part.at.line, part.at.file, part.kind, part.is_signal, part.element_bytes);
}

bool is_signal(const ir::Instruction& instruction) {
  return instruction.order == ir::Order::volatile_ || instruction.scope == ir::Scope::system;
}

}  // namespace

bool may_poll(const Kernel& kernel) {
  return std::ranges::any_of(kernel.function->instructions, [](const ir::Instruction& one) {
    return one.does(ir::kReads) && one.does(ir::kResult) && is_signal(one) &&
           one.space != Space::shared;
  });
}

void ByteSet::add(Address first, std::size_t size) {
  for (const Address end = first + size; first < end;) {
    Page& page = pages_[first / kPageBytes];
    const Address stop = std::min(end, next_multiple(first, kPageBytes));
    for (; first < stop; first = next_multiple(first, 64)) {
      page[first % kPageBytes / 64] |= group_mask(first, stop);
    }
  }
}

void ByteSet::add(const ByteSet& other) {
  for (const auto& [number, theirs] : other.pages_) {
    Page& page = pages_[number];
    std::ranges::transform(page, theirs, page.begin(), std::bit_or());
  }
}

std::optional<Address> ByteSet::first_in(Address first, std::size_t size) const {
  for (const Address end = first + size; first < end; first = next_multiple(first, kPageBytes)) {
    const auto page = pages_.find(first / kPageBytes);
    if (page == pages_.end()) continue;
    const Address stop = std::min(end, next_multiple(first, kPageBytes));
    for (Address at = first; at < stop; at = next_multiple(at, 64)) {
      const std::uint64_t common = page->second[at % kPageBytes / 64] & group_mask(at, stop);
      if (common != 0) return at / 64 * 64 + std::countr_zero(common);
    }
  }
  return std::nullopt;
}

std::optional<Address> ByteSet::first_in(const ByteSet& other) const {
  if (other.pages_.size() < pages_.size()) return other.first_in(*this);
  std::optional<Address> lowest;
  for (const auto& [number, page] : pages_) {
    const auto match = other.pages_.find(number);
    if (match == other.pages_.end()) continue;
    for (std::size_t group = 0; group < page.size(); ++group) {
      const std::uint64_t common = page[group] & match->second[group];
      if (common == 0) continue;
      const Address address = number * kPageBytes + group * 64 + std::countr_zero(common);
      lowest = std::min(address, lowest.value_or(address));
      break;
    }
  }
  return lowest;
}

std::uint64_t ByteSet::digest(const Memory& memory) const {
  std::uint64_t sum = 0;
  for (const auto& [number, page] : pages_) {
    const Allocation* owner = memory.find(number * kPageBytes);
    if (owner == nullptr || owner->data == nullptr) continue;
    std::uint64_t hash = number;
    for (std::size_t group = 0; group < page.size(); ++group) {
      const std::size_t base = number * kPageBytes + group * 64 - owner->address;
      if (base >= owner->size) break;
      const std::uint64_t bits = page[group] & group_mask(base, owner->size);
      // Without the rotation, changes to many pages could cancel in the sum.
      hash = std::rotl((hash ^ hash_of_bytes(owner->data + base, bits)) * kPrime, 29);
    }
    sum += hash;
  }
  return sum;
}

bool Touched::can_conflict_with(const Touched& other) const {
  const auto is_synchronizing = [](const Touched& part) {
    return part.kind == AccessKind::atomic || part.is_signal;
  };
  return (writes() || other.writes()) && !(is_synchronizing(*this) && is_synchronizing(other));
}

std::unique_ptr<Observer> FootprintRecorder::twin() const {
  return std::unique_ptr<Observer>(new FootprintRecorder(module_));
}

void FootprintRecorder::join(Observer& twin) {
  for (const Touched& part : static_cast<FootprintRecorder&>(twin).own_) {
    part_like(footprint_, part).bytes.add(part.bytes);
  }
  std::ranges::sort(footprint_, {}, identity_of);
}

void FootprintRecorder::trace(const WarpAccess& access, std::uint64_t /*block*/, unsigned /*warp*/,
                              std::uint64_t /*phase*/) {
  ByteSet& bytes = part_for(access).bytes;
  Address begin = 0;
  Address end = 0;
  for (const unsigned lane : EachLane{access.lanes}) {
    const Address address = access.addresses[lane];
    if (address < kDeviceBegin || address >= kDeviceEnd) continue;
    if (address < begin || address > end) {
      bytes.add(begin, end - begin);
      begin = end = address;
    }
    end = std::max(end, address + access.bytes);
  }
  bytes.add(begin, end - begin);
}

Touched& FootprintRecorder::part_for(const WarpAccess& access) {
  Touched*& part = parts_[access.instruction];
  if (part != nullptr) return *part;

  const ir::Instruction& instruction = *access.instruction;
  Touched wanted{.kind = access.kind,
                 .is_signal = is_signal(instruction) || (access.kind == AccessKind::load &&
                                                         instruction.order != ir::Order::weak),
                 .element_bytes = instruction.vector_length() == 1 ? access.bytes : 0,
                 .at = module_.locate(instruction.source)};
  wanted.at.column = 0;
  return *(part = &part_like(footprint_, wanted));
}

Touched& part_like(Footprint& footprint, const Touched& wanted) {
  const auto same = std::ranges::find(footprint, identity_of(wanted), identity_of);
  if (same != footprint.end()) return *same;
  return footprint.emplace_back(wanted.kind, wanted.is_signal, wanted.element_bytes, wanted.at);
}

}  // namespace gpulab::sim
