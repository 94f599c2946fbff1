#include "sim/model/requests.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "sim/memory/shape.h"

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

unsigned parts_for(unsigned bytes) { return std::clamp(bytes / 4, 1U, 8U); }

using Octet [[gnu::vector_size(kOctet * sizeof(std::uint32_t))]] = std::uint32_t;

// L1 looks up four lines a cycle, one in each bank of tags. The bank is the exclusive-or of a code
// for each set bit of the line's number. The lowest six are measured as 1, 2, 1, 2, 3, 1, and are
// repeated above. So each of the bank's two bits is a parity. This gives 1 << 8 * bank.
void find_tag_banks(Octet& banks, const Octet& lines) {
  const Octet folded = lines ^ lines >> 6 ^ lines >> 12;
  Octet parities = (folded & 0b110101) | (folded & 0b011010) << 8;
  parities ^= parities >> 4 & 0x0f0f;
  parities ^= parities >> 2;
  parities ^= parities >> 1;
  banks = 1 << ((parities & 1) << 3 | (parities >> 4 & 16));
}

std::uint32_t sum_of(const Octet& terms) {
  Octet sums = terms + __builtin_shufflevector(terms, terms, 4, 5, 6, 7, 0, 1, 2, 3);
  sums += __builtin_shufflevector(sums, sums, 2, 3, 0, 1, 6, 7, 4, 5);
  return sums[0] + sums[1];
}

// Counts up to 32 words in each bank. It adds whole rows in registers, as lanes that counted in
// memory would wait for each other.
class BankDepths {
 public:
  void add(unsigned bank) { add_row(kBanks + bank); }
  // The first 32 rows add nothing.
  void add_row(unsigned row) { depths_ += kRows.rows[row]; }
  unsigned deepest() const {
    std::uint8_t most = 0;
    for (const auto depth : std::bit_cast<std::array<std::uint8_t, kBanks>>(depths_)) {
      most = std::max(most, depth);
    }
    return most;
  }

 private:
  using Row [[gnu::vector_size(kBanks)]] = std::uint8_t;
  struct alignas(64) Rows {
    Row rows[2 * kBanks];
  };
  static constexpr Rows kRows = std::bit_cast<Rows>([] {
    std::array<std::array<std::uint8_t, kBanks>, std::size_t{2} * kBanks> rows{};
    for (unsigned bank = 0; bank < kBanks; ++bank) rows[kBanks + bank][bank] = 1;
    return rows;
  }());

  Row depths_{};
};

// The words of a line that an access of this width takes.
struct WordsOfLane {
  explicit WordsOfLane(unsigned bytes) : count(parts_for(bytes)) {}

  unsigned first_bank(Address address) const {
    return static_cast<std::uint32_t>(address) / 4 & (kBanks - std::bit_floor(count));
  }
  std::uint32_t mask(unsigned first_bank) const { return ((1U << count) - 1) << first_bank; }

  unsigned count;
};

// The numbers of the lanes' words, side by side, with seven numbers before them that are like none.
class PackedWords {
 public:
  PackedWords(const WarpAccess& access, LaneMask lanes, WordsOfLane words) {
    // Allocations lie far apart, so an address's upper half is folded in, above what picks a bank.
    const auto number_of = [&](unsigned lane) {
      const Address address = access.addresses[lane];
      return static_cast<std::uint32_t>(address / 4 ^ (address >> 33) * 0x9e3779b1 << 23) &
             (~0U >> 1) & -std::bit_floor(words.count);
    };
    // To be like the first is to cost nothing.
    const Octet padding = Octet{} + number_of(first_lane(lanes));
    std::ranges::fill(octets_, padding);
    octets_[0] = ~Octet{};
    std::uint32_t* out = begin();
    if (lanes == kAllLanes) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) out[lane] = number_of(lane);
    } else {
      for (const unsigned lane : EachLane{lanes}) *out++ = number_of(lane);
    }
  }

  void read(Octet& numbers, int first) { std::memcpy(&numbers, begin() + first, sizeof numbers); }

 private:
  std::uint32_t* begin() { return reinterpret_cast<std::uint32_t*>(&octets_[1]); }

  Octet octets_[1 + kWarpSize / kOctet];
};

// As if the banks served the request in one part. Where addresses come from data this is the
// simulator's inner loop, so it takes eight lanes at a time. The least exclusive-or of a lane's
// word with those before it tells what the lane adds: words 5 and 14 give 11, which is more than
// the 8 words of a sector and less than the 32 of a line.
RequestCost cost_of_lanes(const WarpAccess& access, LaneMask lanes, unsigned bytes) {
  const WordsOfLane words(bytes);
  PackedWords packed(access, lanes, words);
  BankDepths depths;
  Octet counts{};   // of new words, and 8 bits up of new sectors
  Octet lookups{};  // a byte for each bank of tags
  const int count = std::popcount(lanes);
#pragma GCC unroll 4
  for (int first = 0; first < static_cast<int>(kWarpSize); first += kOctet) {
    if (first >= count) break;
    Octet mine;
    packed.read(mine, first);
    Octet nearest = ~Octet{};
#pragma GCC unroll 32
    for (int back = 1; back < first + static_cast<int>(kOctet); ++back) {
      Octet earlier;
      packed.read(earlier, first - back);
      earlier ^= mine;
      nearest = earlier < nearest ? earlier : nearest;
    }
    const Octet is_new_word = Octet(nearest != 0);
    counts += (is_new_word & 1) + (Octet(nearest >= kSectorBytes / 4) & 0x100);
    Octet tag_banks;
    find_tag_banks(tag_banks, mine / kBanks);
    lookups += tag_banks & Octet(nearest >= kBanks);
    const Octet rows = mine % kBanks + (is_new_word & kBanks);
#pragma GCC unroll 8
    for (unsigned i = 0; i < kOctet; ++i) depths.add_row(rows[i]);
  }
  const std::uint32_t total = sum_of(counts);
  const std::uint32_t by_bank = sum_of(lookups);
  const unsigned deepest = depths.deepest();
  return {.wavefronts = deepest,
          .ideal_wavefronts = 1,
          .data_cycles = deepest,
          .sectors = total >> 8,
          .ideal_sectors = ((total & 0xff) * words.count * 4 + kSectorBytes - 1) / kSectorBytes,
          .lines = by_bank * 0x01010101 >> 24,
          .tag_cycles = std::max(std::max(by_bank & 0xff, by_bank >> 8 & 0xff),
                                 std::max(by_bank >> 16 & 0xff, by_bank >> 24)),
          .addresses = total & 0xff};
}

// Words less than a line apart lie in different banks, as the bins of a small histogram do.
bool spans_less_than_a_line(const WarpAccess& access) {
  const Address first = access.addresses[0] - kLineBytes;
  std::uint32_t least = ~0U;
  std::uint32_t most = 0;
  Address far = 0;
  for (const Address address : access.addresses) {
    far |= (address - first) >> 32;
    least = std::min(least, static_cast<std::uint32_t>(address - first));
    most = std::max(most, static_cast<std::uint32_t>(address - first));
  }
  return far == 0 && most - least <= kLineBytes - 4;
}

unsigned wavefronts_of(const WarpAccess& access, LaneMask lanes, unsigned bytes) {
  if (lanes == kAllLanes && bytes == 4 && spans_less_than_a_line(access)) return 1;
  const WordsOfLane words(bytes);
  std::uint32_t banks = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    banks |= (lanes >> lane & 1) << words.first_bank(access.addresses[lane]);
  }
  if (std::popcount(banks) == std::popcount(lanes)) return 1;
  return cost_of_lanes(access, lanes, bytes).wavefronts;
}

// The banks serve 128 bytes a pass, so wide accesses go in parts: half or a quarter of the warp.
void set_cost_of_parts(RequestCost& cost, const WarpAccess& access, unsigned bytes,
                       unsigned parts) {
  cost.wavefronts = cost.ideal_wavefronts = 0;
  const unsigned width = kWarpSize >> std::countr_zero(parts);
  for (unsigned first = 0; first < kWarpSize; first += width) {
    const LaneMask lanes = access.lanes & kAllLanes >> (kWarpSize - width) << first;
    if (lanes == 0) continue;
    cost.wavefronts += wavefronts_of(access, lanes, bytes);
    ++cost.ideal_wavefronts;
  }
  cost.data_cycles = std::max(cost.wavefronts, parts);
}

}  // namespace

void AddressRange::include(const AddressRange& other) {
  begin = std::min(begin, other.begin);
  end = std::max(end, other.end);
}

Footprint::Footprint(const WarpAccess& access) {
  const WordsOfLane words(access.bytes);
  KeyNumbers numbers;
  for (const unsigned lane : EachLane{access.lanes}) {
    const Address address = access.addresses[lane];
    const unsigned index = numbers.number_of(address / kLineBytes);
    if (index == count_) lines_[count_++] = {address / kLineBytes, 0};
    lines_[index].words |= words.mask(words.first_bank(address));
  }
  for (const Line& line : *this) distinct_bytes_ += 4 * std::popcount(line.words);
}

RequestCost shared_cost(const WarpAccess& access, unsigned bytes) {
  unsigned parts = parts_for(bytes);
  // A load serves twice as many lanes at once if they come in twins.
  if (parts > 1 && access.kind == AccessKind::load &&
      (lanes_pair_up(access, 1) || lanes_pair_up(access, 2))) {
    parts /= 2;
  }
  RequestCost cost;
  set_cost_of_parts(cost, access, bytes, parts);
  // A store skips the parts of the warp that are idle.
  if (access.kind != AccessKind::load) cost.data_cycles = cost.wavefronts;
  return cost;
}

RequestCost global_cost(const WarpAccess& access, unsigned bytes) {
  const unsigned parts = parts_for(bytes);
  if (parts == 1) return cost_of_lanes(access, access.lanes, 4);
  RequestCost cost = cost_of_lanes(access, access.lanes, bytes);
  set_cost_of_parts(cost, access, bytes, parts);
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
  BankDepths depths;
  for_each_lane(access.lanes,
                [&](unsigned lane) { depths.add(access.addresses[lane] / 4 % kBanks); });
  return depths.deepest();
}

}  // namespace gpulab::sim::model
