// What each memory instruction did before, and the requests that it has yet to report.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "sim/checks/events.h"
#include "sim/engine/pattern.h"
#include "sim/engine/program.h"
#include "sim/memory/region.h"

namespace gpulab::sim {

// A site, a pattern and a region that have come together before.
struct alignas(64) Binding {
  static constexpr unsigned kLineBytes = 128;

  // A request whose bytes were all defined.
  struct DefinedRequest {
    std::size_t begin = 0;
    std::uint64_t version = 0;
  };

  bool suits_mark_row(const SharedTags& tags) const {
    return site->strands.size() == 1 && SharedScreen::suits_mark_row(tags, *pattern);
  }
  // Whether its lanes are likely to miss the host's cache, each on its own.
  bool is_far_flung() const {
    constexpr std::size_t kCachedBytes = 256 << 10;
    return region != nullptr && site->wide_address && region->size > kCachedBytes;
  }

  LaneMask lanes = 0;  // of the requests that it fits; none unless it is lasting
  std::uint8_t first_lane = 0;
  std::uint8_t misalignment = 0;  // the bits of an offset that must be 0
  bool lasting = true;            // false if the pattern is for one request only
  std::uint32_t first_offset = 0;  // of the first lane, in the pattern
  std::uint32_t span = 0;          // of all the strands
  const Pattern* pattern = nullptr;
  Region* region = nullptr;
  const Site* site = nullptr;
  Address origin = 0;     // the lowest lane's register plus this is its offset in the region
  std::size_t limit = 0;  // the highest that offset may be
  std::size_t begin = 0;  // that offset, for the present request
  std::size_t earlier_begin = 0;    // of the last gang's first request
  std::vector<std::uint64_t> hits;  // by `begin` within a line, in elements
  Binding* next = nullptr;          // the one that the site needed after this, last time
  std::array<DefinedRequest, kWarpSize> defined{};  // by warp
};

class SiteCache {
 public:
  SiteCache(const Program& program, const Events& events);

  Binding*& binding_of(const Op& op) { return sites_[op.mode].current; }

  // Where a request that fits no binding is measured.
  Pattern& passing_pattern() { return passing_pattern_; }
  // Binds the site to that request, given the lowest of its address registers. False if it needs
  // the careful way.
  bool bind(const Op& op, Warp& warp, Address lowest);
  // Reports all requests, and forgets all regions.
  void unbind_all();

  // Reports the present request of a binding that does not last.
  void tally_now(const Binding& binding) { tally(binding, binding.begin, 1); }
  // For a request in which each lane takes the same element of its own local object.
  void count_local(const Op& op, LaneMask lanes) {
    SiteState& state = sites_[op.mode];
    if (state.local_lanes != lanes) tally_local(state);
    state.local_lanes = lanes;
    ++state.local_requests;
  }
  // Fills in the request of one strand, as if its lowest offset in the region were `begin`.
  const WarpAccess& access(const Binding& binding, Strand strand, std::size_t begin);

 private:
  struct SiteState {
    Binding* current = nullptr;
    Region* region = nullptr;
    // A new pattern is dear, so a site must earn it by meeting old ones again.
    int credit = 0;
    LaneMask local_lanes = 0;
    std::uint64_t local_requests = 0;
  };

  Binding& find_or_make(SiteState& state, const Site& site);
  void tally(const Binding& binding, std::size_t begin, std::uint64_t times);
  void tally_local(SiteState& state);

  std::vector<SiteState> sites_;
  std::vector<Binding*> known_;  // by hash; one may push out another
  std::deque<Binding> bindings_;
  Patterns patterns_;
  // For one request of a site whose addresses come from data.
  Binding passing_{.lasting = false};
  Pattern passing_pattern_;
  WarpAccess access_;
  const Program& program_;
  const Events& events_;
};

// The generic address of each lane of a memory op.
LaneAddresses addresses_of(const Op& op, const Warp& warp);

}  // namespace gpulab::sim
