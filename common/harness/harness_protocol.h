// What the judge and the harness in a student's process say to each other.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gpulab::harness {

// Descriptors that the process inherits.
inline constexpr int kSocket = 3;
inline constexpr int kHostMemory = 4;  // a Signals page, then the blocks of host memory

inline constexpr std::size_t kMostArguments = 32;
inline constexpr std::size_t kLargestValue = 64;
inline constexpr std::size_t kLargestPage = 64 << 10;

enum class Kind : std::uint32_t {
  integer,
  real,
  bytes,         // `size` of them
  address,       // `integer` itself
  host_block,    // `integer` bytes into the `size` bytes that lie at `block` in kHostMemory
  device_block,  // `integer` bytes into the memory that the IPC handle in `bytes` opens
};

struct Argument {
  Kind kind = Kind::integer;
  std::int64_t integer = 0;
  double real = 0;
  std::uint64_t block = 0;
  std::uint64_t size = 0;
  std::array<std::byte, kLargestValue> bytes{};
};

// As much of a type as both sides must agree on to pass a returned value.
struct ValueType {
  enum class Class : std::uint32_t { nothing, plain, real, signed_whole, unsigned_whole, other };

  Class of = Class::nothing;
  std::uint32_t size = 0;

  bool operator==(const ValueType&) const = default;
};

// With no entry point, only the device is waited for.
inline constexpr std::int32_t kNoEntryPoint = -1;

// Enough for a product of 1024 x 1024 x 1024 by plain loops, and a few seconds of an endless one.
inline constexpr std::uint64_t kLeastHostSteps = 4'000'000'000;

struct Request {
  std::int32_t entry_point = kNoEntryPoint;  // its place in lab.toml's list
  std::uint32_t turn = 0;                    // on a GPU, counts from 1 and is echoed in Signals
  std::uint32_t count = 0;
  std::uint64_t host_steps = 0;  // on the simulator, the call's budget; see host_steps.h
  std::array<Argument, kMostArguments> arguments{};
  ValueType wanted;  // if anything, the returned value is stored at `result`
  Argument result;
};

// On a GPU the judge times a call by its own clock, from setting `go` to seeing `done`. Both sides
// spin, as waking from a socket takes longer than a small kernel.
struct Signals {
  std::atomic<std::uint32_t> ready;
  std::atomic<std::uint32_t> go;
  std::atomic<std::uint32_t> done;
};

enum class Status : std::uint32_t {
  returned,
  wrong_arguments,
  device_error,
  no_device,
  wrong_result
};

// Student code can forge this, so it only ever explains a failure.
struct Reply {
  Status status = Status::returned;
  std::array<char, 124> text{};  // a CUDA error's name, if there was one
  ValueType returns;             // with `wrong_result`
};

}  // namespace gpulab::harness
