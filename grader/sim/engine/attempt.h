// One speculative run of a launch: its workers take ranges of blocks until none is left.
#pragma once

#include <atomic>
#include <exception>
#include <expected>
#include <memory>
#include <mutex>
#include <vector>

#include "sim/engine/worker.h"

namespace gpulab::sim {

class Attempt {
 public:
  struct Plan {
    Screen::Plan screen;
    bool is_in_step = false;
  };

  Attempt(const Launch& launch, Memory& memory, const LaunchOptions& options, const Plan& plan);
  ~Attempt();

  // After a doubt, memory is as it was, and the kernel's hints have what the workers learnt.
  std::expected<LaunchResult, Doubt> run();

 private:
  struct Member;

  // Only warps in step are sure not to look at a word while they wait for its turn.
  bool can_be_shared_out() const { return plan_.is_in_step || !usage_.needs_blocks_in_order(); }
  void work(std::size_t index);
  void run_blocks(Member& member);
  bool take_blocks(Member& member);
  void check_in(Member& member);
  void lead();
  void start_helpers();
  void give_up(Doubt doubt);
  LaunchResult commit();

  const Launch& launch_;
  Memory& memory_;
  const LaunchOptions& options_;
  Plan plan_;
  const LaunchUsage usage_;
  ClaimsOfLaunch claims_;
  AtomicQueue atomics_;
  std::optional<Turnstile> turnstile_;
  std::vector<std::unique_ptr<Member>> members_;  // the leader, on the caller's thread, is first
  std::size_t helpers_called_ = 0;
  std::uint64_t next_progress_;
  std::exception_ptr interruption_;  // by the caller

  std::atomic<std::uint64_t> next_block_ = 0;
  std::atomic<std::uint64_t> blocks_done_ = 0;
  std::atomic<std::uint64_t> executed_ = 0;
  std::atomic<bool> is_abandoned_ = false;
  std::mutex mutex_;
  Doubt::Remedy remedy_{};  // the dearest that any worker has asked for
};

}  // namespace gpulab::sim
