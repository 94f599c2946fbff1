// Answers the CUDA calls that one grid's threads make, and keeps the work that they issue.
#pragma once

#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "sim/device/context.h"

namespace gpulab::sim {

// One call's effect on the grid's streams.
struct ChildWork {
  static constexpr std::uint64_t kTailStream = 3;  // cudaStreamTailLaunch

  struct Copy {
    Address to = 0;
    Address from = 0;  // 0 for a fill
    std::size_t bytes = 0;
    std::byte value{};
  };
  struct Grid {
    const RegisteredKernel* entry = nullptr;
    Launch launch;
  };
  struct EventUse {
    std::uint64_t event = 0;
    bool waits = false;  // else it records
  };

  std::uint64_t stream = 0;
  Location issued_at;
  std::variant<Grid, Copy, EventUse> what;
  Footprint before;  // what the issuing grid touched between the work before and this
};

class DeviceRuntime : public Observer {
 public:
  DeviceRuntime(Context& context, const Launch& parent);
  DeviceRuntime(const DeviceRuntime&) = delete;
  DeviceRuntime& operator=(const DeviceRuntime&) = delete;
  ~DeviceRuntime() override;

  DeviceAnswer answer(const DeviceCall& call);

  // The grid is traced so that what it does after a launch can be compared with the child.
  bool traces(std::uint64_t /*block*/) override { return true; }
  void trace(const WarpAccess& access, std::uint64_t block, unsigned warp,
             std::uint64_t phase) override;

  // Once the grid has ended.
  std::vector<ChildWork> take_work() { return std::move(work_); }
  Footprint take_last_footprint() { return std::move(since_last_work_); }

 private:
  struct Refusal {
    cudaError_t code;
  };
  using Handler = std::uint64_t (DeviceRuntime::*)(const DeviceCall&);

  std::uint64_t prepare_launch(const DeviceCall& call);
  std::uint64_t launch(const DeviceCall& call);
  std::uint64_t copy(const DeviceCall& call);
  std::uint64_t fill(const DeviceCall& call);
  std::uint64_t record_event(const DeviceCall& call);
  std::uint64_t wait_for_event(const DeviceCall& call);
  std::uint64_t allocate(const DeviceCall& call);
  std::uint64_t release(const DeviceCall& call);
  std::uint64_t query(const DeviceCall& call);

  void issue(const DeviceCall& call, std::uint64_t stream, decltype(ChildWork::what) what);
  void check_range(const DeviceCall& call, Address first, std::size_t bytes);
  [[noreturn]] void refuse(const DeviceCall& call, cudaError_t code, Finding finding);
  Address place_in_scratch(std::size_t bytes);
  Address place_text(std::string_view text);

  Context& context_;
  const Launch& parent_;
  std::vector<ChildWork> work_;
  Footprint since_last_work_;
  std::optional<FootprintRecorder> recorder_;
  std::map<Address, ChildWork::Grid> prepared_;                       // by parameter buffer
  std::map<std::pair<std::uint64_t, unsigned>, cudaError_t> errors_;  // by block and thread
  std::uint64_t handles_given_ = 0;
  std::vector<Allocation*> scratch_;  // for parameters and texts
  std::size_t scratch_used_ = 0;      // of the last
  std::vector<std::pair<Allocation*, Location>> freed_;
};

}  // namespace gpulab::sim
