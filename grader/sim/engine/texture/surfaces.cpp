// suld and sust. One op turns coordinates into addresses, and an ordinary load or store follows.
#include "sim/engine/ops/careful_access.h"
#include "sim/engine/ops/memory_access.h"
#include "sim/engine/texture/object_use.h"

namespace gpulab::sim {
namespace {

enum Boundary : std::uint8_t { kTrapOutside, kClampOutside, kZeroOutside };

constexpr Address kLeftOut = 0;

// `op.mode` is the size of each lane's access.
Address surface_address(ObjectUse& use, const Op& op, Warp& warp, unsigned lane) {
  using fault::OfTexture;
  const TextureObject* const surface = use.object_of(lane);
  if (surface == nullptr || use.region(lane) == nullptr) return kLeftOut;
  const std::int64_t bytes = op.mode;
  const Image& image = surface->levels[0];
  const Image::Position size{image.size[0] * surface->format.bytes(), image.size[1], image.size[2]};
  Image::Position at{0, 0, use.input<std::uint32_t>(kLayerInput, lane)};
  for (unsigned axis = 0; axis < at.size(); ++axis) {
    at[axis] += use.input<std::int32_t>(kXInput + axis, lane);
  }
  const auto fail = [&](Stop stop, OfTexture::Reason reason) {
    if (!warp.worker.checking) return kLeftOut;
    OfTexture facts = use.facts(reason);
    facts.position = at;
    facts.size = size;
    facts.access_bytes = op.mode;
    warp.worker.halt(stop, warp.at(op, lane), facts);
  };
  if (at[0] % bytes != 0) return fail(Stop::misaligned_address, OfTexture::misaligned);

  const Image::Position last{(size[0] / bytes - 1) * bytes, size[1] - 1, size[2] - 1};
  Image::Position nearest;
  for (unsigned axis = 0; axis < at.size(); ++axis) {
    nearest[axis] = std::min(std::max<std::int64_t>(at[axis], 0), last[axis]);
  }
  if (nearest != at || nearest[0] < 0) {
    if (use.form().choice == kTrapOutside) return fail(Stop::illegal_address, OfTexture::outside);
    if (use.form().choice == kZeroOutside || nearest[0] < 0) return kLeftOut;
  }
  return image.row(nearest[1], nearest[2]) + nearest[0];
}

void warn_if_stale(ObjectUse& use, const Op& op, Warp& warp, unsigned lane, Address address) {
  Region& region = *use.region(lane);
  const Touch touch{region, address - region.address, op.mode, 0, warp.order};
  if (const auto stale = use.staleness_of(touch)) use.report_once(lane, *stale);
}

void locate_on_surface(const Op& op, Warp& warp) {
  ObjectUse use(op, warp);
  LaneMask suspect = 0;
  for (const Slot input : op.detail->inputs) {
    suspect |= warp.shadows.tainted(input);
    report_use(op, warp, input, ValueUse::address);
  }
  const Slot output = op.detail->outputs[0];
  warp.shadows.clear(output, warp.active);
  for (const unsigned lane : EachLane{warp.active}) {
    const Address address =
        has_lane(suspect, lane) ? kLeftOut : surface_address(use, op, warp, lane);
    if (address != kLeftOut && use.form().verb == ObjectForm::load) {
      warn_if_stale(use, op, warp, lane, address);
    }
    warp.lanes<Address>(output)[lane] = address;
  }
}

// Runs a load or a store for the lanes that have an address. A load gives the others 0.
void access_where_located(const Op& op, Warp& warp, Handler access) {
  const LaneMask active = warp.active;
  for (const unsigned lane : EachLane{active}) {
    if (warp.lanes<Address>(op.slots[0])[lane] == kLeftOut) warp.active &= ~lane_bit(lane);
  }
  const LaneMask left_out = active & ~warp.active;
  if (warp.active != 0) access(op, warp);
  warp.active = active;
  const bool is_wide = warp.worker.program.sites[op.mode].element_bytes == sizeof(std::uint64_t);
  for (const Slot output : op.detail->outputs) {
    warp.shadows.clear(output, left_out);
    for (const unsigned lane : EachLane{left_out}) {
      if (is_wide) {
        warp.lanes<std::uint64_t>(output)[lane] = 0;
      } else {
        warp.lanes<std::uint32_t>(output)[lane] = 0;
      }
    }
  }
}

template <Handler kCareful>
void skip_lanes_left_out(Emitter& e) {
  e.wrap_last_op(
      [](const Op& op, Warp& warp) { access_where_located(op, warp, op.detail->inner); });
  e.on_tainted([](const Op& op, Warp& warp) { access_where_located(op, warp, kCareful); });
}

Site surface_site(Emitter& e) {
  e.which({Modifier::v2, Modifier::v4});
  return {.element_bytes = e.type().bytes(), .elements = e.instruction().vector_length()};
}

Pointer surface_pointer(Emitter& e, const ir::Operand& address, ObjectForm::Verb verb,
                        unsigned bytes) {
  const auto boundary = e.which({Modifier::trap, Modifier::clamp, Modifier::zero});
  const ObjectForm form{.verb = verb,
                        .layout = layout_named(e),
                        .choice = static_cast<std::uint8_t>(boundary.value_or(kTrapOutside))};
  if (!e.has(Modifier::b) || form.layout >= TexelLayout::cubemap) e.refuse();
  const Value located = e.draft().fresh(true);
  e.emit(locate_on_surface, object_inputs(e, address, form), {located}, bytes);
  e.on_tainted(locate_on_surface);
  // The code does not say which array a handle stands for.
  e.draft().usage[ir::PointerSources::kAnywhere].include(
      verb == ObjectForm::load ? Usage{.loads = true}
                               : Usage{.stores = true, .narrowest_write = bytes});
  return {located};
}

void lower_surface_load(Emitter& e) {
  const Site site = surface_site(e);
  if (e.parts(0).size() != site.elements) e.refuse();
  const std::vector<Value> elements =
      emit_load(e, surface_pointer(e, e.operand(1), ObjectForm::load, site.lane_bytes()), site);
  skip_lanes_left_out<careful_load>(e);
  for (std::size_t i = 0; i < elements.size(); ++i) e.write(e.parts(0)[i], e.type(), elements[i]);
}

void lower_surface_store(Emitter& e) {
  const Site site = surface_site(e);
  std::vector<Value> elements;
  for (const ir::Operand& source : e.parts(1)) elements.push_back(e.read(source, e.type()));
  emit_store(e, surface_pointer(e, e.operand(0), ObjectForm::store, site.lane_bytes()), site,
             elements);
  skip_lanes_left_out<careful_store>(e);
}

}  // namespace

Rules surface_rules() {
  static constexpr auto kRules = std::to_array<Rule>(
      {{Opcode::suld, lower_surface_load}, {Opcode::sust, lower_surface_store}});
  return kRules;
}

}  // namespace gpulab::sim
