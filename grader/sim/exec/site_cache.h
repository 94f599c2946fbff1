// What each memory instruction did last time, and the requests that it has yet to report.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/checks/region.h"
#include "sim/exec/observer.h"
#include "sim/exec/pattern.h"
#include "sim/exec/program.h"

namespace gpulab::sim {

// Valid for a request by exactly `lanes` whose addresses follow `pattern`.
struct alignas(64) Binding {
  static constexpr unsigned kLineBytes = 128;

  LaneMask lanes = 0;
  std::uint8_t first_lane = 0;
  std::uint8_t elements = 0;
  std::uint8_t misalignment = 0;  // the bits of an offset that must be 0
  bool remembered = true;
  const Pattern* pattern = nullptr;
  Region* region = nullptr;
  Address origin = 0;     // the first lane's register plus this is the lowest offset in the region
  std::size_t limit = 0;  // the highest that offset may be
  std::vector<std::uint64_t> hits;  // by that offset within a line, in units of the access
};

class SiteCache {
 public:
  SiteCache(const Program& program, const std::vector<Observer*>& observers)
      : bindings_(program.sites.size()), program_(program), observers_(observers) {}

  Binding* bindings() { return bindings_.data(); }  // by site

  // Binds a site to the warp's present request. False if that must go lane by lane instead.
  bool bind(const Op& op, Warp& warp);
  // Reports all requests, and forgets all regions.
  void unbind_all();

  void tally(const WarpAccess& access, std::uint64_t times) const;
  // The request of a bound site whose lowest offset is `begin`.
  WarpAccess access(std::size_t site, std::size_t begin) const;

 private:
  void unbind(std::size_t site);

  std::vector<Binding> bindings_;
  Patterns patterns_;
  const Program& program_;
  const std::vector<Observer*>& observers_;
};

// The generic address of each lane of a memory op.
LaneAddresses addresses_of(const Op& op, const Warp& warp);

}  // namespace gpulab::sim
