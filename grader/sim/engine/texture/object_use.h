// What texture and surface instructions share: their first operands, and the checks of the object.
#pragma once

#include <bit>
#include <vector>

#include "sim/engine/ops/lowering.h"
#include "sim/engine/worker.h"
#include "sim/memory/texture_objects.h"

namespace gpulab::sim {

// An instruction's modifiers. It reaches the op as a constant input.
struct ObjectForm {
  enum Verb : std::uint8_t {
    // On textures.
    sample,
    sample_level,
    sample_gradient,
    fetch,
    gather,
    ask_texture,
    // On surfaces.
    ask_surface,
    load,
    store,
  };

  bool is_on_surface() const { return verb >= ask_surface; }

  Verb verb = sample;
  TexelLayout layout = TexelLayout::linear;
  bool wants_floats = false;
  std::uint8_t choice = 0;  // the channel to gather, the question, or the boundary mode
};

// The inputs that every such op starts with. Those that the instruction lacks are 0.
enum ObjectInput : unsigned {
  kHandleInput,
  kFormInput,
  kLayerInput,
  kXInput,
  kFirstOtherInput = 6
};

TexelLayout layout_named(Emitter& e);
unsigned axes_of(TexelLayout layout);
// From [handle] or [handle, {coordinates}].
std::vector<Value> object_inputs(Emitter& e, const ir::Operand& address, ObjectForm form,
                                 ir::Type coordinates = kB32);

// One warp's use of its lanes' objects, which are nearly always the same.
class ObjectUse {
 public:
  ObjectUse(const Op& op, Warp& warp);

  ObjectForm form() const { return form_; }
  template <class T>
  T input(unsigned index, unsigned lane) const {
    return std::bit_cast<T>(warp_.lanes<std::uint32_t>(op_.detail->inputs[index])[lane]);
  }

  // Null, after a finding, if the lane has none that suits the instruction.
  const TextureObject* object_of(unsigned lane) {
    const std::uint64_t handle = warp_.lanes<std::uint64_t>(op_.slots[kHandleInput])[lane];
    if (!has_lane(has_handle_, lane)) return nullptr;
    if (object_ == nullptr || handle != handle_) look_up(handle, lane);
    return object_;
  }
  // Of the object that was last given. Null only in a sampled run.
  Region* region(unsigned lane) { return region_ != nullptr ? region_ : find_region(lane); }

  fault::OfTexture facts(fault::OfTexture::Reason reason) const;
  // Also says which texel lies at the address.
  fault::OfTexture facts(fault::OfTexture::Reason reason, Address address) const;
  // The facts of a read of what this launch has written, if it is one.
  std::optional<fault::OfTexture> staleness_of(const Touch& touch) const;
  void report_once(unsigned lane, const fault::OfTexture& facts) const;

 private:
  void look_up(std::uint64_t handle, unsigned lane);
  std::optional<fault::OfTexture::Reason> misfit() const;
  Region* find_region(unsigned lane);

  const Op& op_;
  Warp& warp_;
  ObjectForm form_;
  LaneMask has_handle_;
  std::uint64_t handle_ = 0;
  const TextureObject* object_ = nullptr;
  Region* region_ = nullptr;
};

}  // namespace gpulab::sim
