// Work that the host has issued to streams, its order, and its modelled timeline.
//
// Work runs only when something waits for it, and then in the order of issue, which is one that
// the streams allow. Whether the program relied on that luck is judged by footprints: two pieces of
// work conflict if nothing orders them and they touch the same bytes.
//
// A host function is run by the process. Until it has finished, it and all that follows it are
// blocked, and other work goes ahead of them.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/device/work.h"

namespace gpulab::sim {

struct Stream {
  static constexpr std::uint64_t kLegacy = 0;

  std::uint64_t id = kLegacy;
  bool is_blocking = true;  // takes turns with the legacy default stream
};

struct Issued {
  static constexpr std::uint64_t kNotYet = std::numeric_limits<std::uint64_t>::max();

  Work work;
  Stream stream;
  bool is_marker = false;
  std::uint64_t number = 0;
  std::map<std::uint64_t, std::uint64_t> after;  // by stream: the last number that it follows
  std::vector<std::shared_ptr<const Issued>> predecessors;  // until it has run
  bool has_run = false;
  bool is_blocked = false;
  bool was_polled = false;
  std::uint64_t awaited_before = kNotYet;  // the first number issued after the host waited for it
  double end_ms = 0;                       // until it has run, when it was issued
  Footprint footprint;

  bool is_awaited() const { return awaited_before != kNotYet; }
  bool is_or_follows(const Issued& other) const;
};

using Ticket = std::shared_ptr<const Issued>;

// One side of a conflict.
struct Use {
  Ticket issued;
  const Touched* touched = nullptr;
  Address address = 0;
};

class WorkQueue {
 public:
  // `is_harmless`: both only store, and the later one changed nothing.
  using OnConflict = std::function<void(const Use& earlier, const Use& later, bool is_harmless)>;

  // Work has run, and ends at its `end_ms`.
  using OnRun = std::function<void(const Issued& issued, const Cost& cost)>;

  // Without `on_conflict`, no footprints are taken.
  WorkQueue(const Memory& memory, OnConflict on_conflict, OnRun on_run = {})
      : memory_(memory), on_conflict_(std::move(on_conflict)), on_run_(std::move(on_run)) {}

  // `also_after` is work of other streams that it must wait for. Null tickets are passed over.
  Ticket push(Stream stream, Work work, const std::vector<Ticket>& also_after = {});
  // Takes back the work from this number on, as far as it has not run.
  void withdraw_from(std::uint64_t number);
  std::uint64_t next_number() const { return next_number_; }
  std::uint64_t last_work_number() const { return last_work_number_; }  // markers aside
  std::size_t size() const { return live_.size(); }
  bool is_full() const;
  std::uint64_t queued_blocks() const { return queued_blocks_; }

  bool holds_blocked_work() const;
  // These leave out what is blocked.
  void wait(const Ticket& ticket);
  void wait_for_all();
  std::uint64_t waits() const { return waits_; }
  // The first number that was issued after the host last had such work to wait for.
  struct LastWaits {
    std::uint64_t for_kernel = 0;
    std::uint64_t for_any_work = 0;
  };
  const LastWaits& last_waits() const { return last_waits_; }
  // The latest that is wanted, of the work that the host has not waited for; or null.
  Ticket last_unawaited(const std::function<bool(const Issued&)>& is_wanted) const;
  // Whether any work up to the ticket may be unfinished, and had not been asked about before.
  bool note_poll(const Issued& ticket);

  // Whether one has been pushed since this was last asked.
  bool has_new_host_function() { return std::exchange(has_new_host_function_, false); }
  // Waits for the work before the first unfinished one, and returns it; or null if there is none.
  Ticket start_host_function();
  // Does nothing unless one has been started.
  void finish_host_function();
  // Runs the work that `needs_process`, unless it is blocked.
  void run_process_work();
  // For when the process is gone: such work and host functions do nothing. Returns if there was
  // any.
  bool drop_process_work();

  bool holds_polling_work() const;
  // Runs everything, though the host has not waited, so that `unawaited_use` knows all.
  void run_ahead();
  // The same, and adds all that the work touched to one footprint.
  void run_and_gather(Footprint& footprint);
  // Work that the host has not waited for, and that conflicts with its access to these bytes.
  std::optional<Use> unawaited_use(Address first, std::size_t size, bool host_writes) const;

  void pass_host_time(double ms) { host_ms_ += ms; }
  void set_host_time(double ms) { host_ms_ = ms; }
  double host_ms() const { return host_ms_; }
  void abandon() { live_.clear(); }

 private:
  std::vector<Ticket> predecessors_in(Stream stream) const;
  void wait_for(const std::function<bool(const Issued&)>& is_covered);
  void run_through(std::uint64_t number);
  void run(const std::shared_ptr<Issued>& issued);
  void take_out_of_totals(const Work& work);
  void unblock();
  bool may_be_overlapped(const Issued& issued) const;
  void check_against_others(const Ticket& later) const;
  void limit_footprints();

  const Memory& memory_;
  OnConflict on_conflict_;
  OnRun on_run_;
  // In order of issue: what has not run, what the host has not waited for, and what such work may
  // still conflict with.
  std::deque<std::shared_ptr<Issued>> live_;
  std::uint64_t next_number_ = 1;
  std::uint64_t last_work_number_ = 0;
  bool has_one_stream_ = true;  // since `live_` was last empty
  // Of the work that has not run.
  std::size_t held_bytes_ = 0;
  std::uint64_t queued_blocks_ = 0;
  std::size_t process_work_ = 0;
  std::uint64_t waits_ = 0;
  LastWaits last_waits_;
  bool has_new_host_function_ = false;
  std::shared_ptr<Issued> started_host_function_;
  double host_ms_ = 0;
  std::array<double, 4> engine_free_ms_{};
};

}  // namespace gpulab::sim
