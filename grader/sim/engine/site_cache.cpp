#include "sim/engine/site_cache.h"

#include <algorithm>
#include <utility>

#include "sim/engine/worker.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostBindings = 4096;
// After this many new patterns in a row a site stops keeping them, and later it tries again.
constexpr unsigned kNoveltyOfIrregular = 64;
constexpr unsigned kNoveltyForRetry = 8192;

// Leaves the binding with no lanes if such a request cannot fit the region.
void prepare(Binding& binding, const Site& site, const Pattern& pattern, Region& region) {
  binding.lanes = 0;
  binding.site = &site;
  binding.pattern = &pattern;
  binding.region = &region;
  binding.span = pattern.span + std::ranges::max(site.strands, {}, &Strand::offset).offset;
  if (binding.span > region.size) return;
  binding.lanes = pattern.lanes;
  binding.first_lane = pattern.first_lane;
  binding.misalignment = site.lane_bytes() - 1;
  binding.defers_reads = binding.lasting && region.space == Space::shared;
  binding.is_simple = pattern.window_count == 1 && site.output_offsets.size() == 1;
  binding.origin = site.offset - pattern.first_offset - region.address;
  binding.limit = region.size - binding.span;
  binding.hits.resize(Binding::kLineBytes / site.element_bytes);
}

}  // namespace

LaneAddresses addresses_of(const Op& op, const Warp& warp) {
  const Site& site = warp.worker.program.sites[op.mode];
  LaneAddresses addresses;
  const auto fill = [&](const auto* lanes) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) addresses[lane] = lanes[lane] + site.offset;
  };
  if (site.wide_address) {
    fill(warp.lanes<std::uint64_t>(op.slots[0]));
  } else {
    fill(warp.lanes<std::uint32_t>(op.slots[0]));
  }
  return addresses;
}

SiteCache::SiteCache(const Program& program, const Events& events)
    : current_(program.sites.size(), &unbound_),
      novelty_(program.sites.size()),
      program_(program),
      events_(events) {}

void SiteCache::rebind_and_run(const Op& op, Warp& warp, Handler quick, Handler careful) {
  (bind(op, warp) ? quick : careful)(op, warp);
  release_passing();
}

void SiteCache::release_passing() {
  if (passing_.site == nullptr) return;
  if (passing_.lanes != 0) report(passing_, passing_.begin);
  current_[std::exchange(passing_.site, nullptr) - program_.sites.data()] = &unbound_;
}

bool SiteCache::bind(const Op& op, Warp& warp) {
  release_passing();
  if (std::max(known_.size(), patterns_.size()) >= kMostBindings) {
    unbind_all();
    warp.worker.events.runs_end(warp.block->watched);
    patterns_.clear();
  }
  const Site& site = program_.sites[op.mode];
  const LaneAddresses addresses = addresses_of(op, warp);
  const Address first = addresses[first_lane(warp.active)];
  Region* const region = warp.worker.find_region(*warp.block, first);
  if (region == nullptr || ((first | region->address) & (site.lane_bytes() - 1)) != 0 ||
      site.lane_by_lane || warp.worker.options.lane_by_lane ||
      (site.kind != AccessKind::load && !is_writable(*region)) ||
      !passing_pattern_.take_steps(addresses, warp.active, site.lane_bytes())) {
    return false;
  }
  passing_pattern_.element_bytes = site.element_bytes;

  Binding* binding = &passing_;
  unsigned& novelty = novelty_[op.mode] %= kNoveltyForRetry;
  if (++novelty > kNoveltyOfIrregular) {
    passing_pattern_.complete();
    prepare(passing_, site, passing_pattern_, *region);
  } else {
    const Pattern& pattern = patterns_.find(passing_pattern_);
    const auto [known, is_new] = known_.try_emplace({&site, &pattern, region});
    if (is_new) {
      known->second = &bindings_.emplace_back();
      prepare(bindings_.back(), site, pattern, *region);
    } else {
      novelty = 0;
    }
    binding = known->second;
    if (current_[op.mode]->lasting) current_[op.mode]->next = binding;
  }
  current_[op.mode] = binding;
  binding->begin = first - site.offset + binding->origin;
  return binding->lanes != 0 && binding->begin <= binding->limit;
}

WarpAccess SiteCache::access(const Binding& binding, Strand strand, std::size_t begin) const {
  const Site& site = program_.sites[strand.site];
  WarpAccess access{site.instruction, binding.region->space, site.kind, site.lane_bytes(),
                    binding.lanes};
  const Address lowest = binding.region->chip_address + begin + strand.offset;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    access.addresses[lane] = lowest + binding.pattern->offsets[lane];
  }
  return access;
}

void SiteCache::report(Binding& binding, std::size_t begin) const {
  const Site& site = *binding.site;
  const std::size_t in_line = begin % Binding::kLineBytes;
  const std::uint64_t times =
      std::exchange(binding.hits[in_line >> std::countr_zero(site.element_bytes)], 0);
  if (times == 0 || !site.counted) return;
  for (const Strand strand : site.strands) events_.tally(access(binding, strand, in_line), times);
}

void SiteCache::unbind_all() {
  release_passing();
  for (Binding& binding : bindings_) {
    for (std::size_t i = 0; i < binding.hits.size(); ++i) {
      report(binding, i * binding.site->element_bytes);
    }
  }
  known_.clear();
  bindings_.clear();
  std::fill(current_.begin(), current_.end(), &unbound_);
}

}  // namespace gpulab::sim
