#include "gpu/stripes.h"

#include <algorithm>

namespace gpulab::gpu {

Stripes Stripes::over(std::size_t size, std::uint64_t random) {
  constexpr std::size_t kWidth = 64;
  constexpr std::size_t kCount = kMostBytes / kWidth;
  if (size <= kMostBytes) return {.pitch = size, .width = size, .count = size > 0 ? 1U : 0U};
  // An odd pitch walks across the columns of a matrix whose rows are a power of two long. A random
  // one, and a random start, leave no part that is sure to be missed.
  const std::size_t units = size / kWidth;
  const std::size_t least = (units + kCount - 1) / kCount;
  const std::size_t pitch = (least + random % (least / 4 + 1)) | 1;
  const std::size_t first = (random >> 32) % pitch;
  return {first * kWidth, pitch * kWidth, kWidth, (units - first + pitch - 1) / pitch};
}

std::vector<std::byte> Stripes::gather(std::span<const std::byte> buffer) const {
  std::vector<std::byte> packed(bytes());
  for (std::size_t i = 0; i < count; ++i) {
    std::copy_n(&buffer[first + i * pitch], width, &packed[i * width]);
  }
  return packed;
}

void Stripes::scatter(std::span<const std::byte> packed, std::span<std::byte> buffer) const {
  for (std::size_t i = 0; i < count; ++i) {
    std::copy_n(&packed[i * width], width, &buffer[first + i * pitch]);
  }
}

}  // namespace gpulab::gpu
