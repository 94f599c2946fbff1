// Applies the atomics of blocks that run side by side in the order of the blocks, so that a sum of
// floats is rounded alike on any number of cores. It is for those whose results nobody reads,
// and for stores of a flag, which many blocks may make at once.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace gpulab::sim {

struct QueuedAtomic {
  using Combine = std::uint64_t (*)(std::uint64_t old, std::uint64_t a, std::uint64_t b);

  std::byte* element = nullptr;
  std::uint64_t operand = 0;
  Combine combine = nullptr;
  std::size_t bytes = 0;
};

// Of the blocks from `first_block` up to `end_block`.
struct AtomicBatch {
  static constexpr std::size_t kMostHeld = 1 << 15;

  std::uint64_t first_block = 0;
  std::uint64_t end_block = 0;
  std::vector<QueuedAtomic> atomics;
  bool has_overflowed = false;
};

class AtomicQueue {
 public:
  // Both empty the batch. They wait for its turn if too much is held, and meanwhile call
  // `while_waiting` now and then, which may throw.
  void add_part(AtomicBatch& batch, const std::function<void()>& while_waiting);
  void add_rest(AtomicBatch& batch, const std::function<void()>& while_waiting);

 private:
  void apply_in_turn(std::unique_lock<std::mutex>& lock, AtomicBatch& batch,
                     const std::function<void()>& while_waiting);

  std::mutex mutex_;
  std::condition_variable turn_changed_;
  std::uint64_t next_block_ = 0;
  std::map<std::uint64_t, AtomicBatch> early_;  // by first block
  std::size_t held_ = 0;
};

}  // namespace gpulab::sim
