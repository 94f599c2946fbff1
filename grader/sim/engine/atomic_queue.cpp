#include "sim/engine/atomic_queue.h"

#include <chrono>
#include <cstring>

namespace gpulab::sim {
namespace {

template <class Element>
void apply_one(const QueuedAtomic& atomic) {
  Element value;
  std::memcpy(&value, atomic.element, sizeof value);
  value = atomic.combine(value, atomic.operand, atomic.operand);
  std::memcpy(atomic.element, &value, sizeof value);
}

void apply_all(AtomicBatch& batch) {
  for (const QueuedAtomic& atomic : batch.atomics) {
    if (atomic.bytes == 4) {
      apply_one<std::uint32_t>(atomic);
    } else if (atomic.bytes == 8) {
      apply_one<std::uint64_t>(atomic);
    } else {
      atomic.bytes == 2 ? apply_one<std::uint16_t>(atomic) : apply_one<std::uint8_t>(atomic);
    }
  }
  batch.atomics.clear();
}

}  // namespace

void AtomicQueue::apply_in_turn(std::unique_lock<std::mutex>& lock, AtomicBatch& batch,
                                const std::function<void()>& while_waiting) {
  using namespace std::chrono_literals;
  while (!turn_changed_.wait_for(lock, 2ms, [&] { return next_block_ == batch.first_block; })) {
    while_waiting();
  }
  // Nobody else applies anything until `next_block_` moves on.
  lock.unlock();
  apply_all(batch);
  lock.lock();
}

void AtomicQueue::add_part(AtomicBatch& batch, const std::function<void()>& while_waiting) {
  batch.has_overflowed = true;
  std::unique_lock lock(mutex_);
  apply_in_turn(lock, batch, while_waiting);
}

void AtomicQueue::add_rest(AtomicBatch& batch, const std::function<void()>& while_waiting) {
  std::unique_lock lock(mutex_);
  // A large batch is quickest applied by the core that has it in its cache.
  const bool is_small = batch.atomics.size() < AtomicBatch::kMostHeld / 8;
  if (next_block_ != batch.first_block && is_small && held_ < 8 * AtomicBatch::kMostHeld) {
    held_ += batch.atomics.size() + 1;
    early_[batch.first_block] = batch;
    batch.atomics.clear();
    return;
  }
  apply_in_turn(lock, batch, while_waiting);
  next_block_ = batch.end_block;
  while (auto due = early_.extract(next_block_)) {
    held_ -= due.mapped().atomics.size() + 1;
    apply_in_turn(lock, due.mapped(), while_waiting);
    next_block_ = due.mapped().end_block;
  }
  turn_changed_.notify_all();
}

}  // namespace gpulab::sim
