// What the fake driver, in the judge, and the fake runtime, in a student's process, agree on.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace fake_card {

// An IPC handle: where an allocation lies in a file that the student's process holds open.
struct Handle {
  int descriptor = -1;
  std::int64_t offset = 0;
  std::size_t size = 0;  // with the header
};

// Starts each allocation. The card's clock is the sum of all these times.
struct alignas(256) Header {
  std::atomic<std::int64_t> kernel_nanoseconds;

  std::byte* data() { return reinterpret_cast<std::byte*>(this + 1); }
};

}  // namespace fake_card
