#include "sim/model/requests.h"

#include <algorithm>
#include <bit>
#include <optional>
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

// L1 looks up four lines a cycle, one in each bank of tags. The bank is the exclusive-or of a code
// for each set bit of the line's number; the lowest six are measured, and repeated above.
constexpr auto kTagBanks = [] {
  constexpr std::array<std::uint8_t, 6> kCodes = {1, 2, 1, 2, 3, 1};
  std::array<std::uint8_t, 64> banks{};
  for (unsigned i = 1; i < 64; ++i) banks[i] = banks[i & (i - 1)] ^ kCodes[std::countr_zero(i)];
  return banks;
}();
unsigned tag_bank(Address line) { return kTagBanks[(line ^ line >> 6 ^ line >> 12) % 64]; }

// Counts up to 32 words in each bank. It adds whole rows in registers, as lanes that counted in
// memory would wait for each other.
class BankDepths {
 public:
  void add(unsigned bank, unsigned count = 1) { depths_ += kRows.rows[count * kBanks + bank]; }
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

// The words of each line that a request's lanes have taken so far. Entries bear the number of their
// request, so the table is seldom cleared, and it is so large that two lines seldom meet in it.
class TakenWords {
 public:
  std::uint64_t start_request() {
    if (stamp_ == -kOneRequest) {
      stamp_ = 0;
      keys_.fill(0);
    }
    return stamp_ += kOneRequest;
  }

  // Returns what was taken before.
  std::uint32_t take(std::uint64_t stamp, Address line, std::uint32_t words) {
    const std::uint64_t key = stamp + line % kOneRequest;
    std::size_t slot = static_cast<std::uint32_t>(line * 0x9e3779b1) >> (32 - kSlotBits);
    const auto has_other_line = [&] { return (keys_[slot] ^ key) - 1 < kOneRequest - 1; };
    while (has_other_line()) [[unlikely]] {
      slot = (slot + 1) % keys_.size();
    }
    const std::uint32_t before = words_[slot] & -std::uint32_t{keys_[slot] == key};
    keys_[slot] = key;
    words_[slot] = before | words;
    return before;
  }

 private:
  static constexpr int kSlotBits = 10;
  static constexpr std::uint64_t kOneRequest = std::uint64_t{1} << 40;

  std::uint64_t stamp_ = 0;
  std::array<std::uint64_t, 1 << kSlotBits> keys_{};
  std::array<std::uint32_t, 1 << kSlotBits> words_{};
};

thread_local constinit TakenWords taken_words;

// The words of a line that an access of this width takes.
struct WordsOfLane {
  explicit WordsOfLane(unsigned bytes) : count(parts_for(bytes)) {}

  unsigned first_bank(Address address) const {
    return static_cast<std::uint32_t>(address) / 4 & (kBanks - std::bit_floor(count));
  }
  std::uint32_t mask(unsigned first_bank) const { return ((1U << count) - 1) << first_bank; }

  unsigned count;
};

// What a request has taken so far, as if the banks served it in one part. Where addresses come from
// data this is the simulator's inner loop, so it has no branches.
class CostSoFar {
 public:
  void add(Address line, unsigned bank, bool is_new_word, bool is_new_sector, bool is_new_line) {
    depths_.add(bank, unsigned{is_new_word});
    words_ += unsigned{is_new_word};
    sectors_ += unsigned{is_new_sector};
    lookups_ += unsigned{is_new_line} << 8 * tag_bank(line);
  }

  RequestCost total(WordsOfLane words) const {
    const unsigned deepest = depths_.deepest();
    return {.wavefronts = deepest,
            .ideal_wavefronts = 1,
            .data_cycles = deepest,
            .sectors = sectors_,
            .ideal_sectors = (words_ * words.count * 4 + kSectorBytes - 1) / kSectorBytes,
            .lines = lookups_ * 0x01010101 >> 24,
            .tag_cycles = std::max(std::max(lookups_ & 0xff, lookups_ >> 8 & 0xff),
                                   std::max(lookups_ >> 16 & 0xff, lookups_ >> 24))};
  }

 private:
  BankDepths depths_;
  unsigned words_ = 0;
  unsigned sectors_ = 0;
  std::uint32_t lookups_ = 0;  // a byte for each bank of tags
};

// Where addresses rise from lane to lane, each need be compared only with the one before.
std::optional<RequestCost> cost_if_rising(const WarpAccess& access, LaneMask lanes,
                                          WordsOfLane words) {
  CostSoFar cost;
  Address before = access.addresses[first_lane(lanes)];
  cost.add(before / kLineBytes, words.first_bank(before), true, true, true);
  for (const unsigned lane : EachLane{lanes & (lanes - 1)}) {
    const Address address = access.addresses[lane];
    if (address < before) return std::nullopt;
    const Address change = address ^ std::exchange(before, address);
    cost.add(address / kLineBytes, words.first_bank(address), change >= 4 * Address{words.count},
             change >= kSectorBytes, change >= kLineBytes);
  }
  return cost.total(words);
}

RequestCost cost_in_any_order(const WarpAccess& access, LaneMask lanes, WordsOfLane words) {
  TakenWords& table = taken_words;
  const std::uint64_t stamp = table.start_request();
  CostSoFar cost;
  for (const unsigned lane : EachLane{lanes}) {
    const Address line = access.addresses[lane] / kLineBytes;
    const unsigned bank = words.first_bank(access.addresses[lane]);
    const std::uint32_t taken = table.take(stamp, line, words.mask(bank));
    cost.add(line, bank, (taken >> bank & 1) == 0, (taken >> (bank & 24) & 0xff) == 0, taken == 0);
  }
  return cost.total(words);
}

RequestCost cost_of_lanes(const WarpAccess& access, LaneMask lanes, unsigned bytes) {
  const WordsOfLane words(bytes);
  if (const auto cost = cost_if_rising(access, lanes, words)) return *cost;
  return cost_in_any_order(access, lanes, words);
}

unsigned wavefronts_of(const WarpAccess& access, LaneMask lanes, unsigned bytes) {
  const WordsOfLane words(bytes);
  std::uint32_t banks = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    banks |= (lanes >> lane & 1) << words.first_bank(access.addresses[lane]);
  }
  if (std::popcount(banks) == std::popcount(lanes)) return 1;
  return cost_in_any_order(access, lanes, words).wavefronts;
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
