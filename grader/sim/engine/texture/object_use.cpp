#include "sim/engine/texture/object_use.h"

#include "sim/engine/ops/request.h"
#include "sim/memory/memory_state.h"

namespace gpulab::sim {
namespace {

using fault::OfTexture;

// The chip tells only these apart. Across them it reads 0, and within one it takes the coordinates
// that are missing as 0.
TexelLayout family_of(TexelLayout layout, bool is_surface) {
  using enum TexelLayout;
  if (is_surface) return layout == line || layout == layered_line ? line : plane;
  if (layout == line || layout == layered_plane) return plane;
  return layout == layered_cubemap ? cubemap : layout;
}

bool suits(TexelLayout asked, const TextureObject& object) {
  const bool lacks_slices = asked == TexelLayout::volume && object.layout == TexelLayout::plane;
  return family_of(asked, object.is_surface) == family_of(object.layout, object.is_surface) &&
         !lacks_slices;
}

}  // namespace

TexelLayout layout_named(Emitter& e) {
  const auto named = e.which({Modifier::d1, Modifier::d2, Modifier::d3, Modifier::a1d,
                              Modifier::a2d, Modifier::cube, Modifier::acube});
  if (!named) e.refuse();
  return static_cast<TexelLayout>(*named + 1);
}

unsigned axes_of(TexelLayout layout) {
  constexpr std::array<unsigned, 8> kAxes{1, 1, 2, 3, 1, 2, 3, 3};
  return kAxes[std::to_underlying(layout)];
}

std::vector<Value> object_inputs(Emitter& e, const ir::Operand& address, ObjectForm form,
                                 ir::Type coordinates) {
  const bool is_question =
      form.verb == ObjectForm::ask_texture || form.verb == ObjectForm::ask_surface;
  if (address.kind != ir::Operand::address || address.parts.size() != (is_question ? 1 : 2) ||
      address.parts[0].kind == ir::Operand::symbol) {
    e.refuse();
  }
  std::vector<Value> inputs(kFirstOtherInput, e.constant(0));
  inputs[kHandleInput] = e.read(address.parts[0], kB64);
  inputs[kFormInput] = e.constant(std::bit_cast<std::uint32_t>(form));
  if (is_question) return inputs;

  const ir::Operand& list = address.parts[1];
  std::span<const ir::Operand> given(&list, 1);
  if (list.kind == ir::Operand::list) given = list.parts;
  const unsigned first = is_layered(form.layout) ? 1 : 0;
  if (given.size() < first + axes_of(form.layout)) e.refuse();
  if (first != 0) inputs[kLayerInput] = e.read(given[0], kB32);
  for (unsigned axis = 0; axis < axes_of(form.layout); ++axis) {
    inputs[kXInput + axis] = e.read(given[first + axis], coordinates);
  }
  return inputs;
}

ObjectUse::ObjectUse(const Op& op, Warp& warp)
    : op_(op),
      warp_(warp),
      form_(input<ObjectForm>(kFormInput, 0)),
      has_handle_(~warp.shadows.tainted(op.slots[kHandleInput])) {
  report_use(op, warp, op.slots[kHandleInput], ValueUse::address);
}

void ObjectUse::look_up(std::uint64_t handle, unsigned lane) {
  const TextureObjects* const all = warp_.worker.memory.state().textures;
  handle_ = handle;
  object_ = all != nullptr ? all->find(handle) : nullptr;
  region_ = nullptr;
  const bool was_made = all != nullptr && all->was_made(handle);
  const auto reason = object_ != nullptr ? misfit()
                      : was_made         ? OfTexture::destroyed
                                         : OfTexture::no_object;
  if (!reason) return;
  report_once(lane, facts(*reason));
  object_ = nullptr;
}

std::optional<OfTexture::Reason> ObjectUse::misfit() const {
  if (object_->destroyed_at) return OfTexture::destroyed;
  if (object_->is_surface != form_.is_on_surface()) return OfTexture::other_kind;
  if (form_.verb == ObjectForm::ask_texture || form_.verb == ObjectForm::ask_surface) {
    return std::nullopt;
  }
  if (!suits(form_.layout, *object_)) return OfTexture::layout;
  if (object_->is_surface || form_.wants_floats == object_->gives_floats()) return std::nullopt;
  return form_.wants_floats ? OfTexture::wants_floats : OfTexture::wants_integers;
}

Region* ObjectUse::find_region(unsigned lane) {
  Worker& worker = warp_.worker;
  const Address address = object_->levels[0].address;
  const bool writes = form_.verb == ObjectForm::store;
  region_ =
      worker.find_region(*warp_.block, address, writes ? AccessKind::store : AccessKind::load);
  if (region_ != nullptr || !worker.checking) return region_;
  worker.halt(Stop::illegal_address, warp_.at(op_, lane),
              facts_of_unmapped(worker.memory, address, writes));
}

OfTexture ObjectUse::facts(OfTexture::Reason reason) const {
  OfTexture facts{.reason = reason,
                  .is_surface = form_.is_on_surface(),
                  .writes = form_.verb == ObjectForm::store,
                  .asked = form_.layout};
  if (object_ == nullptr) return facts;
  facts.created_at = object_->created_at;
  facts.cause = object_->destroyed_at.value_or(Location{});
  facts.actual = object_->layout;
  if (const Allocation* const memory = warp_.worker.memory.find(object_->levels[0].address)) {
    facts.array = memory->name;
    facts.allocated_at = memory->allocated_at;
  }
  return facts;
}

OfTexture ObjectUse::facts(OfTexture::Reason reason, Address address) const {
  OfTexture found = facts(reason);
  for (const Image& image : object_->levels) {
    if (address < image.address) break;
    const auto offset = static_cast<std::int64_t>(address - image.address);
    const auto pitch = std::max<std::int64_t>(static_cast<std::int64_t>(image.pitch), 1);
    found.position = {offset % pitch / object_->format.bytes(), offset / pitch % image.size[1],
                      offset / pitch / image.size[1]};
  }
  return found;
}

std::optional<OfTexture> ObjectUse::staleness_of(const Touch& touch) const {
  const ir::Instruction* const store = warp_.worker.events.earlier_store(touch);
  if (store == nullptr) return std::nullopt;
  OfTexture stale = facts(OfTexture::stale, touch.region.address + touch.offset);
  stale.cause = warp_.worker.reporter().locate({store});
  return stale;
}

void ObjectUse::report_once(unsigned lane, const OfTexture& facts) const {
  if (warp_.worker.is_first(&op_, facts.reason)) warp_.worker.report(warp_.at(op_, lane), facts);
}

}  // namespace gpulab::sim
