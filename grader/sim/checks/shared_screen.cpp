#include "sim/checks/shared_screen.h"

#include <utility>

namespace gpulab::sim {
namespace {

constexpr std::uint8_t kWordShift = 2;

}  // namespace

void ScreenHints::include(const ScreenHints& other) {
  needs_tags.resize(std::max(needs_tags.size(), other.needs_tags.size()));
  for (std::size_t i = 0; i < other.needs_tags.size(); ++i) needs_tags[i] |= other.needs_tags[i];
  unit_shifts.resize(std::max(unit_shifts.size(), other.unit_shifts.size()), kWordShift);
  for (std::size_t i = 0; i < other.unit_shifts.size(); ++i) {
    unit_shifts[i] = std::min(unit_shifts[i], other.unit_shifts[i]);
  }
}

SharedScreen::SharedScreen(ScreenHints hints, std::size_t accesses, bool has_atomics)
    : hints_(std::move(hints)), has_atomics_(has_atomics), ranges_(accesses) {
  hints_.needs_tags.resize(accesses);
}

void SharedScreen::watch(Region& region) {
  SharedTags& tags = variables_.emplace_back();
  tags.variable_ = variables_.size() - 1;
  if (tags.variable_ == hints_.unit_shifts.size()) hints_.unit_shifts.push_back(kWordShift);
  tags.unit_shift_ = hints_.unit_shifts[tags.variable_];
  // A row may reach past either end with its inactive lanes.
  const std::size_t units = ((region.size >> tags.unit_shift_) / kWarpSize + 2) * kWarpSize;
  tags.all_ = ZeroedArray<Tag>(tags.count_ = (has_atomics_ ? 3 : 2) * units + kWarpSize);
  Tag* const first = &tags.all_[kWarpSize];
  tags.rows_ = {first, first + units, has_atomics_ ? first + 2 * units : nullptr};
  region.shared_tags = &tags;
}

void SharedScreen::forget_times() {
  for (SharedTags& tags : variables_) std::fill_n(tags.all_.data(), tags.count_, 0);
}

void SharedScreen::open(unsigned access, AccessKind kind) {
  ranges_[access] = {.begin = std::numeric_limits<std::uint32_t>::max(),
                     .has_tags = hints_.needs_tags[access] != 0};
  open_[std::to_underlying(kind)].push_back(access);
}

void SharedScreen::ask_for_units_of(const SharedTags& tags, unsigned bytes) {
  hints_.unit_shifts[tags.variable_] = std::countr_zero(bytes);
  throw Doubt{Doubt::better_hints};
}

void SharedScreen::compare_ranges() {
  const auto compare = [&](AccessKind one_kind, AccessKind other_kind) {
    for (const unsigned one : open_[std::to_underlying(one_kind)]) {
      for (const unsigned other : open_[std::to_underlying(other_kind)]) {
        if (one == other || ranges_[one].begin >= ranges_[other].end ||
            ranges_[other].begin >= ranges_[one].end) {
          continue;
        }
        for (const unsigned access : {one, other}) {
          if (!ranges_[access].has_tags) learn_need_for_tags(access);
        }
      }
    }
  };
  compare(AccessKind::store, AccessKind::store);
  compare(AccessKind::store, AccessKind::load);
  compare(AccessKind::store, AccessKind::atomic);
  compare(AccessKind::atomic, AccessKind::load);
}

void SharedScreen::compare_with_lingering() const {
  for (std::size_t old_kind = 0; old_kind < lingering_.size(); ++old_kind) {
    for (std::size_t kind = 0; kind < open_.size() && !lingering_[old_kind].empty(); ++kind) {
      if (kind == old_kind && kind != std::to_underlying(AccessKind::store)) continue;
      for (const unsigned access : open_[kind]) {
        const auto meets = [now = ranges_[access]](const Lingering& old) {
          return old.range.begin < now.end && now.begin < old.range.end;
        };
        if (std::ranges::any_of(lingering_[old_kind], meets)) throw Doubt{Doubt::shared_history};
      }
    }
  }
}

void SharedScreen::phase_ends() {
  phases_end_up_to(std::numeric_limits<std::uint64_t>::max());
  close_ranges();
}

void SharedScreen::phase_lingers(std::uint64_t phase) {
  compare_with_lingering();
  for (std::size_t kind = 0; kind < open_.size(); ++kind) {
    for (const unsigned access : open_[kind]) lingering_[kind].push_back({ranges_[access], phase});
  }
  close_ranges();
}

void SharedScreen::phases_end_up_to(std::uint64_t phase) {
  compare_with_lingering();
  for (std::vector<Lingering>& ranges : lingering_) {
    std::erase_if(ranges, [&](const Lingering& one) { return one.phase <= phase; });
  }
}

void SharedScreen::close_ranges() {
  compare_ranges();
  for (std::vector<unsigned>& accesses : open_) {
    for (const unsigned access : accesses) ranges_[access].end = 0;
    accesses.clear();
  }
}

void SharedScreen::confirm() {
  compare_ranges();
  if (has_learnt_) throw Doubt{Doubt::better_hints};
}

}  // namespace gpulab::sim
