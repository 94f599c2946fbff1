#include "sim/engine/async/tensor_box.h"

#include <algorithm>

#include "sim/engine/ops/float_formats.h"

namespace gpulab::sim {
namespace {

std::size_t bytes_of_row(const TensorMap& map) {
  return map.elements_along(0) * map.element_bytes();
}

// The address of the tensor's line that holds a row of the box, unless that is outside.
std::optional<Address> line_of_row(const TensorMap& map, std::span<const std::int32_t> corner,
                                   std::size_t row) {
  Address line = map.address;
  for (unsigned i = 1; i < map.rank; ++i) {
    const std::uint64_t index = corner[i] + row % map.elements_along(i) * map.steps[i];
    if (index >= map.sizes[i]) return std::nullopt;
    line += index * map.strides[i - 1];
    row /= map.elements_along(i);
  }
  return line;
}

void add_tensor_row(Transfer::Side& side, const TensorMap& map, Address line, std::int64_t first,
                    std::size_t position) {
  const std::size_t bytes = map.element_bytes();
  const std::int64_t begin = std::max<std::int64_t>(first, 0);
  const std::int64_t end = std::min(first + static_cast<std::int64_t>(map.elements_along(0)),
                                    static_cast<std::int64_t>(map.sizes[0]));
  if (begin >= end) return;
  side.parts.push_back(
      {line + begin * bytes, position + (begin - first) * bytes, (end - begin) * bytes});
}

// In the order of their addresses, so that they join into long stretches.
void add_swizzled_row(Transfer::Side& side, const TensorMap& map, Address start,
                      std::size_t position) {
  for (Address chunk = start; chunk < start + map.swizzle_bytes; chunk += kChunkBytes) {
    const std::size_t along = swizzled(chunk, map.swizzle_bytes) - start;
    if (along < bytes_of_row(map)) side.parts.push_back({chunk, position + along, kChunkBytes});
  }
}

std::uint32_t round_to_tf32(std::uint32_t bits) {
  return narrow_float<8, 10>(std::bit_cast<float>(bits), Rounding::nearest_even) << 13;
}

}  // namespace

Transfer load_of_box(const TensorMap& map, std::span<const std::int32_t> corner, Address shared) {
  constexpr std::uint64_t kNans = 0x7ff77ff77ff77ff7;
  Transfer transfer{.source = {map.address},
                    .destination = {shared},
                    .bytes = map.bytes_of_box(),
                    .element_bytes = map.element_bytes(),
                    .fill = map.fills_with_nan != 0 ? kNans : 0,
                    .convert = map.type >= TensorMap::Type::tf32 ? round_to_tf32 : nullptr};
  const std::size_t row_bytes = bytes_of_row(map);
  for (std::size_t row = 0; row < transfer.bytes / row_bytes; ++row) {
    if (const auto line = line_of_row(map, corner, row)) {
      add_tensor_row(transfer.source, map, *line, corner[0], row * row_bytes);
    }
    if (map.swizzle_bytes == 0) continue;
    add_swizzled_row(transfer.destination, map, shared + row * map.swizzle_bytes, row * row_bytes);
  }
  if (map.swizzle_bytes == 0) transfer.destination.parts = {{shared, 0, transfer.bytes}};
  return transfer;
}

// The chip writes whole chunks, so a row that ends within one is written on to that chunk's end.
Transfer store_of_box(const TensorMap& map, std::span<const std::int32_t> corner, Address shared) {
  const std::size_t per_chunk = kChunkBytes / map.element_bytes();
  TensorMap padded = map;
  padded.sizes[0] = (map.sizes[0] + per_chunk - 1) / per_chunk * per_chunk;
  Transfer transfer = load_of_box(padded, corner, shared);
  std::swap(transfer.source, transfer.destination);
  transfer.convert = nullptr;
  transfer.padding = (padded.sizes[0] - map.sizes[0]) * map.element_bytes();
  return transfer;
}

}  // namespace gpulab::sim
