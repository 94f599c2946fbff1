// Work that the host has issued to streams, its order, and its modelled timeline.
//
// Work runs only when something waits for it, and then in the order of issue, which is one that
// the streams allow. Whether the program relied on that luck is judged by footprints: two pieces of
// work conflict if nothing orders them and they touch the same bytes.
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
#include <vector>

#include "common/runtime/protocol.h"
#include "sim/device/footprint.h"

namespace gpulab::sim {

struct Stream {
  static constexpr std::uint64_t kLegacy = 0;

  std::uint64_t id = kLegacy;
  bool is_blocking = true;  // takes turns with the legacy default stream
};

// Work on one engine takes turns, whatever its streams.
enum class Engine { none, compute, to_device, to_host };

struct Cost {
  double ms = 0;
  Engine engine = Engine::none;
};

struct Work {
  std::string name;  // "kernel `add`", "cudaMemcpyAsync"
  wire::Stack issued_at{};
  // Fills the footprint, if it is given one. Empty for a marker, which only takes a place in line.
  std::function<Cost(Footprint*)> run;
  std::size_t held_bytes = 0;  // of our memory, until it has run
  bool may_poll = false;       // for something that the host has yet to write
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

  // Without `on_conflict`, no footprints are taken.
  WorkQueue(const Memory& memory, OnConflict on_conflict)
      : memory_(memory), on_conflict_(std::move(on_conflict)) {}

  // `also_after` is an event's marker that the stream must wait for.
  Ticket push(Stream stream, Work work, const Ticket& also_after = nullptr);

  void wait(const Ticket& ticket);
  void wait_for_all();
  // Whether the host can be sure that all work up to the ticket is done.
  bool is_surely_done(const Issued& ticket) const;

  bool holds_polling_work() const;
  // Runs everything, though the host has not waited, so that `unawaited_use` knows all.
  void run_ahead();
  // Work that the host has not waited for, and that conflicts with its access to these bytes.
  std::optional<Use> unawaited_use(Address first, std::size_t size, bool host_writes) const;

  void pass_host_time(double ms) { host_ms_ += ms; }
  void abandon() { live_.clear(); }

 private:
  std::vector<Ticket> predecessors_in(Stream stream) const;
  void wait_for(const std::function<bool(const Issued&)>& is_covered);
  void run_through(std::uint64_t number);
  void run(const std::shared_ptr<Issued>& issued);
  bool may_be_overlapped(const Issued& issued) const;
  void check_against_earlier(const Ticket& later) const;
  void limit_footprints();

  const Memory& memory_;
  OnConflict on_conflict_;
  // In order of issue: what has not run, what the host has not waited for, and what such work may
  // still conflict with.
  std::deque<std::shared_ptr<Issued>> live_;
  std::uint64_t next_number_ = 1;
  bool has_one_stream_ = true;  // since `live_` was last empty
  std::size_t held_bytes_ = 0;
  double host_ms_ = 0;
  std::array<double, 4> engine_free_ms_{};
};

}  // namespace gpulab::sim
