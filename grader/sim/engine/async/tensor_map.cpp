#include "sim/engine/async/tensor_map.h"

#include <bit>

#include "chip/chip.h"

namespace gpulab::sim {

std::size_t TensorMap::bytes_of_box() const {
  std::size_t bytes = element_bytes();
  for (unsigned i = 0; i < rank; ++i) bytes *= elements_along(i);
  return bytes;
}

// A kernel may be handed any bytes, so each copy asks this too.
const char* TensorMap::flaw() const {
  if (mark != kMark || type > Type::tf32_ftz) return "an H100 has no such type of element";
  if (rank < 1 || rank > kMostRank) return "the rank must be from 1 to 5";
  if (address % kChunkBytes != 0) return "the tensor's address must be a multiple of 16";
  for (unsigned i = 0; i < rank; ++i) {
    if (sizes[i] < 1 || sizes[i] > std::uint64_t{1} << 32) {
      return "each of the tensor's sizes must be from 1 to 2^32";
    }
    if (i > 0 && (strides[i - 1] % kChunkBytes != 0 || strides[i - 1] >> 40 != 0)) {
      return "each stride is in bytes, and must be a multiple of 16 below 2^40";
    }
    if (box[i] < 1 || box[i] > kLongestBox) return "each of the box's sizes must be from 1 to 256";
    if (steps[i] < 1 || steps[i] > 8) return "each element stride must be from 1 to 8";
  }
  const unsigned row_bytes = box[0] * element_bytes();
  if (row_bytes % kChunkBytes != 0) return "a row of the box must be a multiple of 16 bytes";
  if (swizzle_bytes != 0 && (swizzle_bytes < 32 || !std::has_single_bit(swizzle_bytes))) {
    return "an H100 has no such swizzle";
  }
  if (swizzle_bytes != 0 && row_bytes > swizzle_bytes) {
    return "a row of the box must be no longer than the swizzle";
  }
  if (fills_with_nan > (has_floats() ? 1U : 0U)) return "only floats can be filled with NaN";
  if (static_cast<double>(bytes_of_box()) > chip().sm_shared_bytes) {
    return "the box is larger than shared memory";
  }
  return nullptr;
}

}  // namespace gpulab::sim
