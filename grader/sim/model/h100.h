// NVIDIA H100 80GB HBM3, as printed by benchmarks/chip/constants.cu. Each figure is the median
// of up to three runs, each on a newly started machine.
#pragma once

namespace gpulab::sim::chip {

constexpr double kCyclesPerMs = 1978449;  // an SM's clock

// As the driver reports them.
constexpr double kSms = 132;                   // multiprocessors
constexpr double kSmThreads = 2048;            // resident on each
constexpr double kSmBlocks = 32;               // resident on each
constexpr double kSmRegisters = 65536;         // on each
constexpr double kSmSharedBytes = 233472;      // on each, at most
constexpr double kL2Bytes = 26214400;          // in each of L2's halves
constexpr double kReservedSharedBytes = 1024;  // for each block

// Cycles of a busy SM for each warp's instruction.
constexpr double kIssueCycles = 0.2503;      // any instruction
constexpr double kFp32Cycles = 0.3026;       // three registers
constexpr double kFp64Cycles = 0.5001;       // multiply-add
constexpr double kLogicCycles = 0.5021;      // shift, compare, select
constexpr double kMultiplyCycles = 0.5002;   // integer multiply-add
constexpr double kWideMultiplyCycles = 1;    // the same, to 64 bits
constexpr double kSpecialCycles = 2;         // exponential, root, conversion
constexpr double kShuffleCycles = 1.001;     // shuffle
constexpr double kTensorFp16Cycles = 1.508;  // mma.sync, 16 x 8 x 16
constexpr double kTensorTf32Cycles = 1.508;  // mma.sync, 16 x 8 x 8
constexpr double kBarrierCycles = 2;         // each further warp at a barrier

// Cycles until a lone warp can use a result.
constexpr double kAluLatency = 4.031;         // float32 and integer
constexpr double kFp64Latency = 8.016;        // multiply-add
constexpr double kSpecialLatency = 17.01;     // exponential
constexpr double kShuffleLatency = 24.01;     // shuffle
constexpr double kTensorLatency = 24.07;      // mma.sync, 16 x 8 x 16
constexpr double kBarrierLatency = 14.05;     // a barrier
constexpr double kTakenBranchCycles = 5.073;  // beyond what ptxas allows for

// Cycles for a lone load.
constexpr double kSharedLatency = 23.02;  // shared memory
constexpr double kL1Latency = 39.61;      // a hit in L1
constexpr double kL2Latency = 283.7;      // a hit in L2
constexpr double kDramLatency = 688.2;    // a miss

// Bytes in each cycle.
constexpr double kSmReadBytes = 116.8;       // L2 to one SM
constexpr double kSmWriteBytes = 31.9;       // one SM to L2
constexpr double kL2ReadBytes = 3939;        // L2 to all SMs
constexpr double kL2SharedReadBytes = 5170;  // the same, when many want each line
constexpr double kL2WriteBytes = 1939;       // all to L2
constexpr double kDramReadBytes = 1587;      // DRAM to all SMs
constexpr double kDramWriteBytes = 1622;     // all SMs to DRAM

// Lines in each cycle, when only one word of each is wanted.
constexpr double kL2ReadLines = 66.58;    // L2 to all SMs
constexpr double kL2WriteLines = 32.11;   // all SMs to L2
constexpr double kDramReadLines = 16.73;  // DRAM to all SMs, from far apart

// Bytes that can be read again at L1's speed.
constexpr double kL1Bytes = 262144;  // an SM's own

// Cycles for atomic additions.
constexpr double kSharedAtomicCycles = 1.011;  // an SM's, for a warp's integers in 32 banks
constexpr double kSharedClashCycles = 0.9718;  // an SM's, for each integer added to one address
constexpr double kSharedSwapCycles = 3.42;     // an SM's, for each round of a compare-and-swap loop
constexpr double kSharedSwapLatency = 94.91;   // a lone warp's, for such a round
constexpr double kAtomicClashCycles = 3.503;   // L2's, for each addition to one address
constexpr double kAtomicSectorCycles = 0.02024;  // L2's, for each sector when they are spread out

// Launches.
constexpr double kLaunchMs = 0.00624;           // an empty kernel between two events
constexpr double kQueuedLaunchMs = 0.004031;    // each of many in a row
constexpr double kBlockStartCycles = 164.2;     // between small blocks on each SM
constexpr double kBlockTurnoverCycles = 354.8;  // from a block's end to its successor's start

// Calls, on the host's clock.
constexpr double kCopyMs = 0.008859;         // a copy of four bytes
constexpr double kAllocationMs = 0.08134;    // cudaMalloc and cudaFree of 4 MiB
constexpr double kPinningMs = 1.221;         // cudaMallocHost and cudaFreeHost of a page
constexpr double kPinningMsPerMiB = 0.6168;  // and of more

// Bytes copied in each millisecond.
constexpr double kPageableToDeviceBytes = 7592249;   // 16 MiB at a time
constexpr double kDeviceToPageableBytes = 10605636;  // 16 MiB at a time
constexpr double kPinnedToDeviceBytes = 41937797;    // 16 MiB at a time
constexpr double kDeviceToPinnedBytes = 48812978;    // 16 MiB at a time
constexpr double kWithinDeviceBytes = 1460567206;    // 512 MiB at a time

}  // namespace gpulab::sim::chip
