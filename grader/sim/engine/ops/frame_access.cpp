// Loads and stores of local memory and of calls' arguments, for a whole warp at once. No other
// thread can reach them, so only their bounds and shadows need checking.
#include <cstring>

#include "sim/engine/ops/quick_access.h"

namespace gpulab::sim {
namespace {

// Where each active lane's bytes lie in one object.
struct FrameRequest {
  const LocalObject* object = nullptr;  // null if anything is amiss
  alignas(64) std::array<u32, kWarpSize> offsets;  // in the lane's own copy
  bool is_uniform = false;
};

template <class Register>
void locate_in_frame(FrameRequest& request, const Op& op, Warp& warp, const Site& site) {
  const Register* const addresses = warp.lanes<Register>(op.slots[0]);
  const LaneMask active = warp.active;
  const Register first = addresses[first_lane(active)];
  const Address address = first + site.offset;
  if (window_of(address) != kLocalWindow || warp.worker.options.lane_by_lane) return;
  const LocalObject* const object = warp.stack.find(address, active);
  if (object == nullptr || object->view.size < site.lane_bytes()) return;
  const auto start = static_cast<Register>(object->view.address - site.offset);
  const auto limit = static_cast<Register>(object->view.size - site.lane_bytes());
  const Register misalignment = site.lane_bytes() - 1;
  Register wrong = object->view.address & misalignment;
  Register differences = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const Register own = (active & kLaneBits[lane]) != 0 ? addresses[lane] : first;
    const Register offset = own - start;
    wrong |= (offset & misalignment) | (offset > limit ? 1 : 0);
    differences |= own ^ first;
    request.offsets[lane] = offset;
  }
  request.object = wrong == 0 ? object : nullptr;
  request.is_uniform = differences == 0;
}

FrameRequest locate_in_frame(const Op& op, Warp& warp, const Site& site) {
  FrameRequest request;
  site.wide_address ? locate_in_frame<u64>(request, op, warp, site)
                    : locate_in_frame<u32>(request, op, warp, site);
  return request;
}

// Calls visit(lane, place) for each active lane, with the place of its bytes in the object.
template <class Visit>
void for_each_place(const FrameRequest& request, LaneMask active, Visit visit) {
  const std::size_t stride = request.object->stride;
  if (active == kAllLanes && request.is_uniform) {
    std::size_t place = request.offsets[0];
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < kWarpSize; ++lane, place += stride) visit(lane, place);
  } else {
    for (const unsigned lane : EachLane{active}) visit(lane, lane * stride + request.offsets[lane]);
  }
}

void count_in_frame(const FrameRequest& request, const Op& op, Warp& warp, const Site& site) {
  if (!site.counted) return;
  if (request.is_uniform) return warp.worker.sites.count_local(op, warp.active);
  WarpAccess access{site.instruction, Space::local, site.kind, site.lane_bytes(), warp.active};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    access.addresses[lane] = request.object->view.chip_address + request.offsets[lane];
  }
  warp.worker.events.tally(access, 1);
}

template <class Element>
Element element_in(const void* bytes, std::size_t place) {
  Element element;
  std::memcpy(&element, static_cast<const std::byte*>(bytes) + place, sizeof element);
  return element;
}

template <class Element>
void load_from_frame(const Op& op, Warp& warp) {
  const Site& site = warp.worker.program.sites[op.mode];
  const FrameRequest request = locate_in_frame(op, warp, site);
  if (request.object == nullptr) return careful_load(op, warp);
  Element shadows = ~Element{0};
  for (const std::uint32_t offset : site.output_offsets) {
    const Shadow* const first = request.object->shadows.data() + offset;
    for_each_place(request, warp.active,
                   [&](unsigned, std::size_t place) { shadows &= element_in<Element>(first, place); });
  }
  if (static_cast<Element>(~shadows) != 0) return careful_load(op, warp);
  for (unsigned i = 0; i < site.elements; ++i) {
    const std::byte* const first = request.object->data.data() + site.output_offsets[i];
    Stored<Element>* const out = warp.lanes<Stored<Element>>(op.detail->outputs[i]);
    for_each_place(request, warp.active, [&](unsigned lane, std::size_t place) {
      out[lane] = element_in<Element>(first, place);
    });
  }
  count_in_frame(request, op, warp, site);
}

template <class Element>
void store_to_frame(const Op& op, Warp& warp) {
  const Site& site = warp.worker.program.sites[op.mode];
  const FrameRequest request = locate_in_frame(op, warp, site);
  if (request.object == nullptr) return careful_store(op, warp);
  for (unsigned i = 0; i < site.elements; ++i) {
    std::byte* const data = request.object->data.data() + i * sizeof(Element);
    Shadow* const shadows = request.object->shadows.data() + i * sizeof(Element);
    const Stored<Element>* const values = warp.lanes<Stored<Element>>(op.slots[1 + i]);
    for_each_place(request, warp.active, [=](unsigned lane, std::size_t place) {
      const auto value = static_cast<Element>(values[lane]);
      std::memcpy(data + place, &value, sizeof value);
      std::memset(shadows + place, kDefined, sizeof value);
    });
  }
  ++warp.effects;
  count_in_frame(request, op, warp, site);
}

}  // namespace

Handler frame_load(const Site& site) {
  return by_element(site, []<class Element>(Element) { return &load_from_frame<Element>; });
}

Handler frame_store(const Site& site) {
  return by_element(site, []<class Element>(Element) { return &store_to_frame<Element>; });
}

}  // namespace gpulab::sim
