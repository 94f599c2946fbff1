#include "sim/checks/events.h"

namespace gpulab::sim {
namespace {

FenceScope fence_scope(ir::Scope scope) {
  return scope == ir::Scope::block ? FenceScope::block : FenceScope::device;
}

}  // namespace

Events::Events(const Accesses& accesses, Reporter reporter, Epoch& time,
               const std::vector<Observer*>& observers, bool checking, Screen* screen)
    : accesses_(accesses),
      observers_(observers),
      checking_(checking),
      screen_(screen),
      keeps_order_(screen == nullptr || !screen->covers_shared()),
      reporter_(std::move(reporter)),
      ordering_(time),
      races_(accesses, ordering_, reporter_) {}

void Events::block_starts(WatchedBlock& block, std::uint64_t index) {
  block.order.block = index;
  if (screen_ != nullptr) screen_->block_starts();
  block.phase = 0;
  block.tracers.clear();
  for (Observer* observer : observers_) {
    if (observer->traces(index)) block.tracers.push_back(observer);
  }
  if (keeps_order_) {
    ordering_.start(block.order, index);
    for (Region* region : block.shared) meet(*region, !region->history.has_race);
  } else {
    for (Region* region : block.shared) {
      if (!is_screened(*region)) screen_->shared().watch(*region);
    }
  }
}

void Events::block_ends() {
  if (screen_ == nullptr) return races_.end_block();
  screen_->block_ends();
  if (races_.has_found_any()) throw Doubt{};
}

void Events::block_pauses(WatchedBlock& block) {
  for (Region* region : block.shared) {
    history::record_deferred_reads(*region, 0, region->size, block.order.barrier);
  }
}

void Events::meet(Region& region, bool may_be_written) const {
  History& history = region.history;
  region.prepared_at = region.is_distributed ? ordering_.now() : ordering_.launch_start();
  history.watched = checking_ && may_be_written;
  history.keeps_all = accesses_.synchronise_finely();
  history.start_afresh();
  if (history::is_large(region)) history.recycle();
}

void Events::runs_end(WatchedBlock& block) {
  block_pauses(block);
  ordering_.tick();  // so that no `last_write` matches
}

bool Events::begin_counting(const WarpOrder& warp, Region& region, std::size_t begin,
                            std::size_t span, unsigned access) const {
  const Access& atomic = accesses_[access];
  if (atomic.observes || atomic.releases || atomic.only_reads || region.history.has_narrow ||
      (atomic.is_narrow && !region.is_of_one_block()) ||
      (atomic.may_signal && Ordering::may_have_fenced(warp))) {
    return false;
  }
  region.history.has_strong = true;
  if (region.history.watched)
    history::announce_write(region, begin, begin + span, warp.block->barrier);
  return true;
}

Shadow Events::access(const Touch& touch) {
  Region& region = touch.region;
  const Access& access = accesses_[epoch::access(touch.epoch)];
  if (!checking_ || region.space == Space::local) return kDefined;
  if (screen_ != nullptr && !region.history.watched) {
    const AccessKind kind = touch.writes ? AccessKind::store : AccessKind::load;
    screen_->check_lane(region, touch.offset, touch.bytes,
                        access.is_atomic ? AccessKind::atomic : kind, epoch::access(touch.epoch),
                        epoch::thread(touch.epoch));
    return kDefined;
  }
  if (region.address + touch.offset == grid_barrier_.counter) {
    if (touch.writes && ++grid_barrier_.arrivals % grid_barrier_.blocks == 0) ordering_.sync_grid();
    return kDefined;
  }
  const auto for_each_word = [&](auto visit) {
    history::for_each_word(touch.offset, touch.bytes, 0,
                           [&](std::size_t word, Epoch) { visit(word); });
  };
  if (touch.writes && access.may_signal &&
      (access.releases || access.sets_flag || Ordering::may_have_fenced(touch.order))) {
    const FenceScope own =
        access.releases ? fence_scope(access.instruction->scope) : FenceScope::none;
    for_each_word([&](std::size_t word) {
      ordering_.release(touch.order, touch.epoch, region, word, own, access.sets_flag);
    });
  }
  const bool observes =
      access.observes && access.strength_in(region.space, false) != Strength::plain;
  // First, since what it acquires also happens before the read itself: a flag's own zeroing, say.
  if (observes) {
    const unsigned lane = epoch::thread(touch.epoch) % kWarpSize;
    // NVIDIA's own guide has no fence after a ticket is drawn, so none is asked for there.
    const bool is_complete = access.instruction->acquires() || !access.waits;
    for_each_word(
        [&](std::size_t word) { ordering_.acquire(touch.order, lane, region, word, is_complete); });
  }
  const Shadow shadow = region.history.watched ? races_.check(touch) : kDefined;
  // In another order it might have been the write that met this read, and been reported at once.
  if (screen_ != nullptr && shadow != kDefined) throw Doubt{};
  if (observes) {
    touch.order.block->has_observed = true;
    touch.order.block->has_waited |= access.waits;
    ordering_.tick();  // so that later writes can be told from those that it saw
  }
  return shadow;
}

const ir::Instruction* Events::earlier_store(const Touch& touch) const {
  const Region& region = touch.region;
  // Another block's store is a clash that the screen finds by itself.
  if (region.global_screen != nullptr &&
      region.global_screen->has_stored(touch.offset, touch.bytes)) {
    throw Doubt{};
  }
  const ir::Instruction* store = nullptr;
  if (!region.history.watched) return store;
  history::for_each_word(touch.offset, touch.bytes, 0, [&](std::size_t word, Epoch bytes) {
    for (const auto* writes : {&region.history.writes, &region.history.updates.first}) {
      const Epoch last = *writes ? (*writes)[word] : 0;
      if (last >= ordering_.launch_start() && epoch::share_a_byte(last, bytes)) {
        store = accesses_[epoch::access(last)].instruction;
      }
    }
  });
  return store;
}

void Events::fence(WarpOrder& warp, LaneMask lanes, ir::Scope scope) {
  if (checking_ && keeps_order_) ordering_.fence(warp, lanes, fence_scope(scope));
}

void Events::block_meets(WatchedBlock& block) {
  ++block.phase;
  if (screen_ != nullptr) screen_->block_meets();
  if (!keeps_order_) return;
  ordering_.sync_block(block.order);
  for (Region* region : block.shared) {
    if (region->is_of_one_block()) region->history.start_afresh();
  }
}

void Events::cluster_meets(const std::vector<WatchedBlock*>& blocks) {
  std::vector<BlockOrder*> orders;
  for (WatchedBlock* block : blocks) orders.push_back(&block->order);
  ordering_.sync_cluster(orders);
  for (WatchedBlock* block : blocks) {
    ++block->phase;
    for (Region* region : block->shared) meet(*region, region->history.watched);
  }
}

bool Events::has_waited_for(const WatchedBlock& block, Epoch access) const {
  return std::ranges::any_of(block.order.warps, [&](const WarpOrder& warp) {
    for (const unsigned lane : EachLane{warp.launched}) {
      if (ordering_.happens_before(access, false, epoch_of(warp, lane), warp)) return true;
    }
    return false;
  });
}

bool Events::use(Shadow shadow, const ThreadAt& user, ValueUse how) const {
  if (shadow == kDefined) return false;
  if (screen_ != nullptr) throw Doubt{};
  if (reporter_.origins().is_used(shadow)) return false;
  reporter_.origins().note_use(shadow, {how, reporter_.locate(user)});
  return true;
}

Shadow Events::store(Shadow shadow, const ThreadAt& storer, const Region& region) const {
  if (shadow == kDefined) return shadow;
  Origins& origins = reporter_.origins();
  if (!origins.may_be_stored(shadow) || region.host_sees) {
    use(shadow, storer, ValueUse::result);
    return kDefined;
  }
  if (region.space == Space::global && !origins.is_used(shadow) && !origins.is_stored(shadow)) {
    origins.note_store(shadow, reporter_.locate(storer));
  }
  return shadow;
}

void Events::trace(const WarpAccess& access, const WatchedBlock& block, unsigned warp) {
  if (access.space != Space::global) return;
  for (Observer* tracer : block.tracers)
    tracer->trace(access, block.order.block, warp, block.phase);
}

}  // namespace gpulab::sim
