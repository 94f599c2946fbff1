// cuTensorMapEncodeTiled.
#include <algorithm>

#include "sim/device/calls.h"
#include "sim/device/host_access.h"
#include "sim/engine/async/tensor_map.h"

namespace gpulab::sim {
namespace {

// The arguments that did not fit in the request.
struct MapChoices {
  std::uint32_t type, rank, interleave, swizzle, promotion, fill;
};

// It is the driver's call, so it leaves the runtime's last error alone.
cudaError_t refuse_map(Context& context, const std::string& why) {
  context.report_here({.kind = Kind::api_error,
                       .message = "`cuTensorMapEncodeTiled` fails: " + why,
                       .notes = {"the call does nothing, and returns `CUDA_ERROR_INVALID_VALUE`"}});
  return cudaErrorInvalidValue;  // the two have one number
}

// So that a number which is too large stays so.
std::uint8_t at_most_a_byte(std::uint64_t number) { return std::min<std::uint64_t>(number, 255); }

cudaError_t on_encode_tiled(Context& context, Address to, Address tensor, Address sizes,
                            Address strides, Address box, Address steps, Address rest) {
  constexpr std::uint32_t kLastPromotion = 3;
  const auto choices = load<MapChoices>(context, rest);
  if (choices.interleave != 0) throw lacking("tensor maps with an interleaved layout");
  if (to == 0 || sizes == 0 || box == 0 || steps == 0 || strides == 0) {
    return refuse_map(context, "one of its pointers is null");
  }
  if (choices.promotion > kLastPromotion) return refuse_map(context, "there is no such promotion");
  TensorMap map{.address = tensor,
                .rank = at_most_a_byte(choices.rank),
                .type = TensorMap::Type{at_most_a_byte(choices.type)},
                .swizzle_bytes = at_most_a_byte(
                    choices.swizzle == 0 ? 0 : kChunkBytes << std::min(choices.swizzle, 4U)),
                .fills_with_nan = choices.fill};
  for (std::size_t i = 0; i < map.rank && map.rank <= TensorMap::kMostRank; ++i) {
    map.sizes[i] = load<std::uint64_t>(context, sizes + i * sizeof(std::uint64_t));
    map.box[i] = load<std::uint32_t>(context, box + i * sizeof(std::uint32_t));
    map.steps[i] = at_most_a_byte(load<std::uint32_t>(context, steps + i * sizeof(std::uint32_t)));
    if (i == 0) continue;
    map.strides[i - 1] = load<std::uint64_t>(context, strides + (i - 1) * sizeof(std::uint64_t));
  }
  if (const char* const flaw = map.flaw()) return refuse_map(context, flaw);
  store(context, to, map);
  return cudaSuccess;
}

}  // namespace

Calls tensor_map_calls() { return {{"cuTensorMapEncodeTiled", host_call<on_encode_tiled>()}}; }

}  // namespace gpulab::sim
