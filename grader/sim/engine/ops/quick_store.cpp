// Stores for a whole warp at once, with every check, where nothing is amiss.
#include <cstring>

#include "sim/engine/ops/quick_access.h"

namespace gpulab::sim {
namespace {

struct RememberStore {
  template <VectorUnit>
  static bool run(const Warp& warp, const Binding& binding) {
    return warp.worker.events.try_write(warp.order, *binding.region, binding.pattern->runs,
                                        binding.begin, binding.span, binding.site->access,
                                        binding.lasting);
  }
};

// Lays the lanes' bytes one lane after another, for any store but that of one whole register.
struct Interleave {
  template <VectorUnit>
  static void run(const Op& op, const Warp& warp, const Site& site, std::byte* out) {
    by_element(site, [&]<class Element>(Element) {
      if (site.elements == 1) interleave<1>(op, warp, reinterpret_cast<Element*>(out));
      if (site.elements == 2) interleave<2>(op, warp, reinterpret_cast<Element*>(out));
      if constexpr (sizeof(Element) < 8) {
        if (site.elements == 4) interleave<4>(op, warp, reinterpret_cast<Element*>(out));
      }
    });
  }

  template <unsigned kElements, class Element>
  static void interleave(const Op& op, const Warp& warp, Element* __restrict out) {
    std::array<const Stored<Element>*, kElements> parts;
    for (unsigned i = 0; i < kElements; ++i)
      parts[i] = warp.lanes<Stored<Element>>(op.slots[1 + i]);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      for (unsigned i = 0; i < kElements; ++i) out[lane * kElements + i] = parts[i][lane];
    }
  }
};

// Calls visit(piece) for each dense octet and each other lane.
template <unsigned kLaneBytes, class Visit>
void for_each_stretch_of(const Binding& binding, Visit visit) {
  const Shape& shape = *binding.pattern;
  const std::size_t begin = binding.begin;
  const EachLane others = shape.other_lanes();
  for (const unsigned lane : shape.dense_octets()) {
    visit(Piece<kOctet * kLaneBytes>{begin + shape.offsets[lane], lane * kLaneBytes});
  }
  for (const unsigned lane : others) {
    visit(Piece<kLaneBytes>{begin + shape.offsets[lane], lane * kLaneBytes});
  }
}

template <unsigned kLaneBytes>
class StoreServer {
 public:
  StoreServer(const Op& op, const Site& site, Worker& worker)
      : op_(op), site_(site), worker_(worker) {}

  template <VectorUnit kUnit>
  bool serve(Warp& warp, Binding& binding) const {
    Region& region = *binding.region;
    screen_request<kUnit, AccessKind::store>(worker_, warp, binding);
    if (region.history.watched &&
        !run_on<kUnit, RememberStore>(std::as_const(warp), std::as_const(binding))) {
      return false;
    }
    alignas(64) std::array<std::byte, std::size_t{kLaneBytes} * kWarpSize> interleaved;
    std::byte* values = warp.lanes<std::byte>(op_.slots[1]);
    if (kLaneBytes < 4 || site_.elements > 1) {
      values = interleaved.data();
      run_on<kUnit, Interleave>(op_, std::as_const(warp), site_, values);
    }
    for_each_stretch_of<kLaneBytes>(binding, [data = region.data, values](auto piece) {
      std::memcpy(data + piece.offset, values + piece.position, piece.kBytes);
    });
    if (region.undefined_bytes != 0) {
      for_each_stretch_of<kLaneBytes>(binding,
                                      [&](auto piece) { region.set_shadows(piece, kDefined); });
    }
    count_request(warp, binding, site_.element_bytes);
    warp.note_store(op_);
    return true;
  }

  void serve_otherwise(Warp& warp) const { frame_store(site_)(op_, warp); }

 private:
  const Op& op_;
  const Site& site_;
  Worker& worker_;
};

}  // namespace

GangHandler quick_store(const Site& site) {
  switch (site.lane_bytes()) {
    case 1:
      return fastest<ServeGang<StoreServer<1>>, Gang>();
    case 2:
      return fastest<ServeGang<StoreServer<2>>, Gang>();
    case 4:
      return fastest<ServeGang<StoreServer<4>>, Gang>();
    case 8:
      return fastest<ServeGang<StoreServer<8>>, Gang>();
    default:
      return fastest<ServeGang<StoreServer<16>>, Gang>();
  }
}

}  // namespace gpulab::sim
