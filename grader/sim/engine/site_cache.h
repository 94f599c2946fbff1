// What each memory instruction did before, and the requests that it has yet to report.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "sim/checks/events.h"
#include "sim/engine/pattern.h"
#include "sim/engine/program.h"
#include "sim/memory/region.h"

namespace gpulab::sim {

// Valid for a request by exactly `lanes` whose addresses follow `pattern`.
struct alignas(64) Binding {
  static constexpr unsigned kLineBytes = 128;

  // A request whose bytes were all defined.
  struct DefinedRequest {
    std::size_t begin = 0;
    std::uint64_t version = 0;
  };

  LaneMask lanes = 0;
  std::uint8_t first_lane = 0;
  std::uint8_t misalignment = 0;  // the bits of an offset that must be 0
  bool lasting = true;            // false if the pattern is for one request only
  bool defers_reads = false;
  bool is_simple = false;  // one output, and one window for each of its vectors
  const Pattern* pattern = nullptr;
  Region* region = nullptr;
  const Site* site = nullptr;
  Address origin = 0;     // the first lane's register plus this is the lowest offset in the region
  std::size_t limit = 0;  // the highest that offset may be
  std::size_t begin = 0;  // that offset, for the present request
  std::size_t earlier_begin = 0;
  std::size_t span = 0;
  std::vector<std::uint64_t> hits;  // by `begin` within a line, in elements
  Binding* next = nullptr;          // the one that the site needed after this, last time
  std::array<DefinedRequest, kWarpSize> defined{};  // by warp
};

class SiteCache {
 public:
  SiteCache(const Program& program, const Events& events);

  Binding** bindings() { return current_.data(); }  // by site

  // Binds the site to the warp's present request and runs `quick`, or else runs `careful`.
  void rebind_and_run(const Op& op, Warp& warp, Handler quick, Handler careful);
  // Reports all requests, and forgets all regions.
  void unbind_all();

  WarpAccess access(const Binding& binding, Strand strand, std::size_t begin) const;

 private:
  bool bind(const Op& op, Warp& warp);
  void release_passing();
  void report(Binding& binding, std::size_t begin) const;

  std::vector<Binding*> current_;
  std::vector<unsigned> novelty_;  // by site: how long since it last repeated a pattern
  std::map<std::tuple<const Site*, const Pattern*, const Region*>, Binding*> known_;
  std::deque<Binding> bindings_;
  Patterns patterns_;
  Binding unbound_{.lasting = false};  // fits nothing
  // For one request of a site whose addresses come from data.
  Binding passing_{.lasting = false};
  Pattern passing_pattern_;
  const Program& program_;
  const Events& events_;
};

// The generic address of each lane of a memory op.
LaneAddresses addresses_of(const Op& op, const Warp& warp);

}  // namespace gpulab::sim
