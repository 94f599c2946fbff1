// A thin sample of a buffer, spread over all of it, that one strided copy can move.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace gpulab::gpu {

struct Stripes {
  static constexpr std::size_t kMostBytes = 16 << 10;

  std::size_t first = 0;
  std::size_t pitch = 0;
  std::size_t width = 0;
  std::size_t count = 0;

  // `random` places them. A small buffer is covered whole.
  static Stripes over(std::size_t size, std::uint64_t random);

  std::size_t bytes() const { return width * count; }
  std::vector<std::byte> gather(std::span<const std::byte> buffer) const;
  void scatter(std::span<const std::byte> packed, std::span<std::byte> buffer) const;
};

}  // namespace gpulab::gpu
