#include "sim/checks/claims.h"

#include <atomic>
#include <utility>

namespace gpulab::sim {
namespace {

// Shadows are counted by the worker that sets them, so only one may set each.
Usage usage_of(const Region& region, Usage usage) {
  if (region.undefined_bytes != 0) usage.stored_literal = nullptr;
  return usage;
}

}  // namespace

Claims::Claims(Region& region, const Usage& code, bool is_shared)
    : region(region),
      usage(usage_of(region, code)),
      unit_shift(std::countr_zero(usage.narrowest_write)),
      undo(region),
      is_shared_(is_shared) {
  const std::size_t lines = (region.size >> unit_shift) / kLineUnits + 1;
  for (const AccessKind kind : {AccessKind::load, AccessKind::store, AccessKind::atomic}) {
    if (!usage.allows(kind, usage.narrowest_write) || usage.cannot_race()) continue;
    Claimed& claimed = by_kind_[std::to_underlying(kind)];
    claimed.once = ZeroedArray<Units>(lines);
    if (kind != AccessKind::store) claimed.again = ZeroedArray<Units>(lines);
  }
}

bool Claims::try_claim(std::size_t line, Units units, AccessKind kind, const Held& held) {
  const auto in = [&](const ZeroedArray<Units>& lines) { return std::atomic_ref(lines[line]); };
  const auto add = [&](const ZeroedArray<Units>& lines, Units more) {
    return is_shared_ ? in(lines).fetch_or(more) : std::exchange(lines[line], lines[line] | more);
  };
  const Claimed& alike = by_kind_[std::to_underlying(kind)];
  // What many blocks read is left as it is, so that it can stay in all their caches.
  if (!alike.again || (units & ~in(alike.again).load()) != 0) {
    if (const Units taken = add(alike.once, units) & units; taken != 0) {
      if (kind == AccessKind::store) return false;
      add(alike.again, taken);
    }
  }
  const bool has_other_kinds = usage.loads || usage.atomics;
  for (std::size_t other = 0; other < by_kind_.size() && has_other_kinds; ++other) {
    const Claimed& claimed = by_kind_[other];
    if (&claimed == &alike || !claimed.once) continue;
    if ((in(claimed.once).load() & ~held[other] & units) != 0) return false;
    if (claimed.again && (in(claimed.again).load() & units) != 0) return false;
  }
  if (kind != AccessKind::load) undo.save(line * kLineUnits << unit_shift);
  return true;
}

}  // namespace gpulab::sim
