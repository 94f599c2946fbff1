// Loads PTX and runs its kernels, with every check on.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "finding/fault.h"
#include "sim/checks/observer.h"
#include "sim/diagnosis/non_finite.h"
#include "sim/ir/module.h"
#include "sim/memory/memory.h"

namespace gpulab::sim {

struct Program;
struct SpeculationHints;

struct Kernel {
  struct Parameter {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  std::string name;  // as the user wrote it: "tiled<float, 16>"
  const ir::Module* module = nullptr;
  const ir::Function* function = nullptr;
  std::vector<Parameter> parameters;
  std::size_t parameter_bytes = 0;
  std::size_t static_shared_bytes = 0;
  bool calls_device_runtime = false;  // so it may launch others
  // Where each shared variable lies in the block's shared memory.
  std::unordered_map<std::string, std::size_t> shared_offsets;
  std::shared_ptr<const Program> program;   // the executor's decoded form
  std::shared_ptr<SpeculationHints> hints;  // which its launches add to
};

// One translation unit's PTX, with its __device__ and __constant__ variables placed in memory.
class Module {
 public:
  // nvcc turns arithmetic on an unset variable into a NaN literal. If the source wrote none of its
  // own, each such literal can be taken as unset.
  Module(ir::Module code, Memory& memory, bool nan_literals_are_unset = false);
  ~Module();

  const ir::Module& code() const;

  // Both take the mangled name, and return null if there is none. A kernel is decoded on first
  // use; an instruction that the simulator lacks throws Unsupported only when it is reached.
  const Kernel* kernel(std::string_view name);
  Allocation* variable(std::string_view name) const;
  // Gives each variable its initial value again.
  void reset_variables(Memory& memory);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

constexpr unsigned kMostBlocksInCluster = 16;

// A launch whose shape the caller has already checked against the device's limits.
struct Launch {
  Dim3 clusters() const {
    const Dim3 size = cluster.value_or(Dim3{});
    return {grid.x / size.x, grid.y / size.y, grid.z / size.z};
  }

  const Kernel* kernel = nullptr;
  Dim3 grid;
  Dim3 block;
  std::size_t dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters;  // laid out as Kernel::parameters says
  Location launched_at;
  std::optional<Dim3> cluster;  // in blocks, if the launch or the kernel asks for clusters
  Address grid_barrier = 0;     // of a cooperative launch: two words, the second of which counts
};

// Part of a launch, run for its counts alone: nothing is reported, and results are meaningless.
struct Sample {
  std::vector<std::uint64_t> blocks;  // linear indices
  std::uint32_t warps = ~0U;          // a bit for each warp of a block that runs
};

// A thread's call to the device runtime, such as a launch of its own.
struct DeviceCall {
  std::string_view name;                 // "LaunchDeviceV2"
  std::vector<std::uint64_t> arguments;  // a dim3 takes three
  Witness caller;
};
struct DeviceAnswer {
  std::uint64_t result = 0;
  std::uint64_t output = 0;  // of a call that gives one through its first argument
};
// How the names of its functions start.
constexpr std::string_view kDeviceRuntimePrefix = "__cudaCDP2";

struct LaunchOptions {
  std::uint64_t budget = std::numeric_limits<std::uint64_t>::max();  // in warp instructions
  std::vector<Observer*> observers;
  std::optional<Sample> sample;
  std::function<DeviceAnswer(const DeviceCall&)> device_runtime;
  // Called now and then, on the caller's thread, with the number of finished blocks. May throw.
  std::function<void(std::uint64_t blocks_done)> progress;
  std::uint64_t progress_interval = std::uint64_t{1} << 22;  // in warp instructions
  bool stops_soon_after_error = false;
  std::size_t resident_blocks = 4096;  // at most, at once
  // Chooses the order in which resident blocks, and each one's warps, take their turns. With 0 it
  // is that of their indices.
  std::uint64_t order_seed = 0;
  unsigned threads = 1;       // of the host, at most. Nothing but the wait depends on it.
  bool may_speculate = true;  // for tests
  bool lane_by_lane = false;  // for tests: no request takes the way that serves a whole warp
};

// Why a launch stopped early, or what would have stopped it on the chip. Each comes with a
// finding. An overrun that stays near its object is a finding but no fault, as on the chip.
enum class Stop {
  none,
  illegal_address,
  misaligned_address,
  illegal_instruction,
  assertion,
  trap,
  deadlock,
  endless,
  budget
};

struct InstructionCount {
  std::uint64_t warps = 0;      // times that a warp reached it
  std::uint64_t lanes = 0;      // threads that reached it, whatever its guard said
  std::uint64_t divergent = 0;  // for a branch: times that it split a warp
  std::uint64_t groups = 0;     // for a match: different values, summed over its runs
};

struct Profile {
  std::unordered_map<const ir::Instruction*, InstructionCount> instructions;
  std::uint64_t warp_instructions = 0;
  std::uint64_t blocks = 0;                      // that ran
  std::uint64_t busiest_block_instructions = 0;  // warp instructions
  std::uint64_t threads = 0;                     // that ran
  std::uint64_t idle_threads = 0;  // that stored nothing, globally or in shared memory
};

// An atomic both reads and writes.
struct AllocationUse {
  Allocation* allocation = nullptr;
  bool was_read = false;
  bool was_written = false;
};

struct LaunchResult {
  Stop stop = Stop::none;
  Profile profile;
  std::string output;                 // from printf
  std::string errors;                 // from assert
  std::vector<AllocationUse> uses;    // in the order of their addresses
  unsigned speculative_workers = 0;   // 0 if it took the careful run
  std::vector<NonFinite> non_finite;  // each instruction's first
};

// Runs the launch to its end. Throws Unsupported on reaching something that it cannot execute.
LaunchResult execute(const Launch& launch, Memory& memory, Findings& findings,
                     const LaunchOptions& options = {});

}  // namespace gpulab::sim
