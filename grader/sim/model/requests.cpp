#include "sim/model/requests.h"

#include <algorithm>
#include <bit>

namespace gpulab::sim::model {
namespace {

constexpr unsigned kBanks = 32;

// Numbers up to 32 distinct keys in order of first sight.
class KeyNumbers {
 public:
  // The number is `count()`, as it was before the call, if the key is new.
  unsigned number_of(Address key) {
    std::size_t slot = key * 0x9e3779b97f4a7c15 >> 56;
    while (slots_[slot] != 0 && keys_[slots_[slot] - 1] != key) slot = (slot + 1) % slots_.size();
    if (slots_[slot] == 0) {
      keys_[count_] = key;
      slots_[slot] = static_cast<std::uint8_t>(++count_);
    }
    return slots_[slot] - 1U;
  }

 private:
  std::array<std::uint8_t, 256> slots_{};
  std::array<Address, kWarpSize> keys_;
  unsigned count_ = 0;
};

// Whether every active lane has the same address as the active lane `distance` away from it.
bool lanes_pair_up(const WarpAccess& access, unsigned distance) {
  for (const unsigned lane : EachLane{access.lanes}) {
    const unsigned twin = lane ^ distance;
    if (has_lane(access.lanes, twin) && access.addresses[twin] != access.addresses[lane]) {
      return false;
    }
  }
  return true;
}

// The banks serve 128 bytes a pass, so wide accesses go in parts: half or a quarter of the warp.
RequestCost cost_in_parts(const WarpAccess& access, unsigned bytes, unsigned parts) {
  RequestCost cost;
  const unsigned width = kWarpSize / parts;
  for (unsigned first = 0; first < kWarpSize; first += width) {
    const LaneMask lanes = access.lanes & kAllLanes >> (kWarpSize - width) << first;
    if (lanes == 0) continue;
    cost.wavefronts += Footprint(access, lanes, bytes).deepest_bank();
    ++cost.ideal_wavefronts;
  }
  cost.data_cycles = std::max(cost.wavefronts, parts);
  return cost;
}

unsigned parts_for(unsigned bytes) { return std::clamp(bytes / 4, 1U, 8U); }

// L1 looks up four lines a cycle, one in each bank of tags. The bank is the exclusive-or of a code
// for each set bit of the line's number; the lowest six are measured, and repeated above.
unsigned tag_bank(Address line) {
  constexpr std::array<std::uint8_t, 64> kBanksOfLines = [] {
    constexpr std::array<std::uint8_t, 6> kCodes = {1, 2, 1, 2, 3, 1};
    std::array<std::uint8_t, 64> banks{};
    for (unsigned i = 1; i < 64; ++i) banks[i] = banks[i & (i - 1)] ^ kCodes[std::countr_zero(i)];
    return banks;
  }();
  return kBanksOfLines[(line ^ line >> 6 ^ line >> 12) % 64];
}

}  // namespace

Footprint::Footprint(const WarpAccess& access, LaneMask lanes, unsigned bytes) {
  const unsigned word_count = parts_for(bytes);
  const unsigned bank_mask = kBanks - std::bit_floor(word_count);
  const std::uint32_t words = (1U << word_count) - 1;
  KeyNumbers numbers;
  std::array<std::uint8_t, kBanks> depths{};
  unsigned distinct = 0;
  unsigned deepest = 0;
  unsigned count = 0;
  for (const unsigned lane : EachLane{lanes}) {
    const Address address = access.addresses[lane];
    const unsigned index = numbers.number_of(address / kLineBytes);
    if (index == count) lines_[count++] = {address / kLineBytes, 0};
    const unsigned bank = address / 4 & bank_mask;
    const unsigned is_new = ~lines_[index].words >> bank & 1;
    lines_[index].words |= words << bank;
    distinct += is_new;
    depths[bank] += is_new;
    deepest = std::max<unsigned>(deepest, depths[bank]);
  }
  count_ = count;
  distinct_bytes_ = distinct * word_count * 4;
  deepest_bank_ = deepest;
}

RequestCost shared_cost(const WarpAccess& access, unsigned bytes) {
  unsigned parts = parts_for(bytes);
  // A load serves twice as many lanes at once if they come in twins.
  if (parts > 1 && access.kind == AccessKind::load &&
      (lanes_pair_up(access, 1) || lanes_pair_up(access, 2))) {
    parts /= 2;
  }
  RequestCost cost = cost_in_parts(access, bytes, parts);
  // A store skips the parts of the warp that are idle.
  if (access.kind != AccessKind::load) cost.data_cycles = cost.wavefronts;
  return cost;
}

RequestCost global_cost(const WarpAccess& access, unsigned bytes) {
  const Footprint footprint(access, access.lanes, bytes);
  const unsigned parts = parts_for(bytes);
  RequestCost cost = parts > 1 ? cost_in_parts(access, bytes, parts)
                               : RequestCost{footprint.deepest_bank(), 1, footprint.deepest_bank()};
  std::array<unsigned, 4> lookups{};
  for (const Footprint::Line& line : footprint) {
    cost.sectors += line.sector_count();
    cost.tag_cycles = std::max(cost.tag_cycles, ++lookups[tag_bank(line.number)]);
  }
  cost.lines = footprint.line_count();
  cost.ideal_sectors = (footprint.distinct_bytes() + kSectorBytes - 1) / kSectorBytes;
  return cost;
}

unsigned most_lanes_on_an_address(const WarpAccess& access) {
  KeyNumbers numbers;
  std::array<unsigned, kWarpSize> lanes{};
  unsigned most = 0;
  for (const unsigned lane : EachLane{access.lanes}) {
    most = std::max(most, ++lanes[numbers.number_of(access.addresses[lane])]);
  }
  return most;
}

unsigned most_lanes_on_a_bank(const WarpAccess& access) {
  std::array<unsigned, kBanks> lanes{};
  unsigned most = 0;
  for (const unsigned lane : EachLane{access.lanes}) {
    most = std::max(most, ++lanes[access.addresses[lane] / 4 % kBanks]);
  }
  return most;
}

}  // namespace gpulab::sim::model
