// tex, tld4, txq and suq.
#include <cstring>

#include "sim/engine/texture/filter.h"
#include "sim/engine/texture/object_use.h"

namespace gpulab::sim {
namespace {

constexpr ir::Type kSingle{ir::Type::floating, 32};
constexpr unsigned kTexelChannels = 4;
// Three offsets follow the coordinates, and then a level or two gradients.
constexpr unsigned kOffsetInput = kFirstOtherInput;
constexpr unsigned kDetailInput = kOffsetInput + 3;

// One warp's `tex` or `tld4`.
class TextureRead {
 public:
  TextureRead(const Op& op, Warp& warp)
      : op_(op), warp_(warp), site_(warp.worker.program.sites[op.mode]), use_(op, warp) {}

  void run() {
    for (const unsigned lane : EachLane{warp_.active}) {
      Result result;
      // Any coordinates are harmless, so suspect ones count only if the result is used.
      const Shadow of_inputs = warp_.shadows.any() ? shadow_of_inputs(lane) : kDefined;
      const TextureObject* const texture = use_.object_of(lane);
      if (of_inputs != kDefined) {
        result.shadows.fill(of_inputs);
      } else if (texture != nullptr && use_.region(lane) != nullptr) {
        if (texture != texture_) turn_to(*texture, lane);
        read_lane(lane, result);
      }
      for (unsigned i = 0; i < kTexelChannels; ++i) {
        warp_.lanes<std::uint32_t>(op_.detail->outputs[i])[lane] = result.values[i];
        warp_.shadows.set(op_.detail->outputs[i], lane, result.shadows[i]);
      }
    }
    count_requests();
  }

 private:
  struct Result {
    std::array<std::uint32_t, kTexelChannels> values{};
    std::array<Shadow, kTexelChannels> shadows{kDefined, kDefined, kDefined, kDefined};
  };

  Shadow shadow_of_inputs(unsigned lane) const {
    for (const Slot input : op_.detail->inputs) {
      const Shadow shadow = shadow_in_use(op_, warp_, input, lane);
      if (shadow != kDefined) return shadow;
    }
    return kDefined;
  }

  void turn_to(const TextureObject& texture, unsigned lane) {
    count_requests();
    texture_ = &texture;
    for (unsigned i = 0; i < texture.format.channels; ++i) filters_[i] = {texture, i};
    if (texture.sampler.is_anisotropic && use_.form().verb == ObjectForm::sample_gradient) {
      throw lacking("anisotropic filtering", warp_.worker.reporter().locate(warp_.at(op_, lane)));
    }
  }

  template <class T>
  std::array<T, 3> vector_at(unsigned first, unsigned lane) const {
    return {use_.input<T>(first, lane), use_.input<T>(first + 1, lane),
            use_.input<T>(first + 2, lane)};
  }

  void find_taps(Taps& taps, unsigned lane) const {
    const SamplePoint point{vector_at<float>(kXInput, lane),
                            use_.input<std::uint32_t>(kLayerInput, lane),
                            vector_at<std::int32_t>(kOffsetInput, lane)};
    int detail = 0;
    switch (use_.form().verb) {
      case ObjectForm::gather:
        return add_gather_taps(taps, *texture_, point);
      case ObjectForm::fetch:
        return add_fetched_tap(taps, point, vector_at<std::int32_t>(kXInput, lane));
      case ObjectForm::sample_level:
        detail = level_of_detail(texture_->sampler, use_.input<float>(kDetailInput, lane));
        break;
      case ObjectForm::sample_gradient:
        detail = level_of_detail(*texture_, point, vector_at<float>(kDetailInput, lane),
                                 vector_at<float>(kDetailInput + 3, lane));
        break;
      default:
        break;
    }
    add_sample_taps(taps, *texture_, point, detail);
  }

  // Whole indices pass the sampler by, and give 0 outside the texture.
  void add_fetched_tap(Taps& taps, const SamplePoint& point,
                       const std::array<std::int32_t, 3>& indices) const {
    Image::Position at{0, 0, point.layer};
    for (unsigned axis = 0; axis < at.size(); ++axis) {
      at[axis] += std::int64_t{indices[axis]} + point.offset[axis];
    }
    const Image& image = texture_->levels[0];
    if (!image.contains(at)) return;
    taps.add({image.row(at[1], at[2]) + at[0] * texture_->format.bytes(), kWholeWeight, 0});
  }

  void read_lane(unsigned lane, Result& result) {
    Taps found;
    find_taps(found, lane);
    const std::span<const Tap> taps = found.all();
    if (taps.empty()) return;
    const ObjectForm form = use_.form();
    const TexelFormat format = texture_->format;
    Region& region = *use_.region(lane);
    const bool needs_checks =
        region.global_screen != nullptr || region.history.watched || region.undefined_bytes != 0;
    for (unsigned i = 0; i < taps.size(); ++i) {
      const Address address = taps[i].address;
      if (address == 0) continue;
      if (!region.contains(address, format.bytes())) return report_overrun(lane, region, address);
      note_request(lane, i, address);
      if (needs_checks) check_texel(lane, i, region, address - region.address, result);
    }

    const bool blends =
        taps.size() > 1 || (texture_->sampler.blends_texels && form.verb != ObjectForm::fetch);
    for (unsigned channel = 0; channel < format.channels; ++channel) {
      const ChannelFilter& filter = filters_[channel];
      const std::byte* const first = region.data + std::size_t{channel} * format.channel_bytes;
      std::array<std::uint32_t, Taps::kMost> stored;
      for (unsigned i = 0; i < taps.size(); ++i) {
        const Address address = taps[i].address;
        stored[i] = address == 0
                        ? filter.border()
                        : channel_at(first + (address - region.address), format.channel_bytes);
      }
      if (form.verb != ObjectForm::gather) {
        result.values[channel] =
            blends ? filter.blend(taps, stored.data()) : filter.convert(stored[0]);
      } else if (channel == form.choice) {
        for (unsigned i = 0; i < taps.size(); ++i) result.values[i] = filter.convert(stored[i]);
      }
    }
  }

  // Passes what is suspect of a texel on to the results that it goes into.
  void check_texel(unsigned lane, unsigned tap, Region& region, std::size_t offset,
                   Result& result) const {
    const ObjectForm form = use_.form();
    const bool may_be_written = region.global_screen != nullptr || region.history.watched;
    const Shadow of_order = may_be_written ? check_order(lane, region, offset) : kDefined;
    for (unsigned channel = 0; channel < texture_->format.channels; ++channel) {
      if (form.verb == ObjectForm::gather && channel != form.choice) continue;
      Shadow& shadow = result.shadows[form.verb == ObjectForm::gather ? tap : channel];
      if (shadow == kDefined) shadow = of_order;
      if (shadow != kDefined) continue;
      shadow = shadow_of_channel(lane, region,
                                 offset + std::size_t{channel} * texture_->format.channel_bytes);
    }
  }

  static std::uint32_t channel_at(const std::byte* from, unsigned bytes) {
    const auto read = [&](auto value) -> std::uint32_t {
      std::memcpy(&value, from, sizeof value);
      return value;
    };
    return bytes == 4   ? read(std::uint32_t{})
           : bytes == 2 ? read(std::uint16_t{})
                        : read(std::uint8_t{});
  }

  // The object was made larger than its memory.
  [[gnu::cold]] void report_overrun(unsigned lane, const Region& region, Address address) const {
    if (!warp_.worker.is_first(&site_, -1)) return;
    Element element = element_at(region, address, *site_.instruction);
    element.bytes = texture_->format.bytes();
    warp_.worker.report(warp_.at(op_, lane), fault::Overrun{element});
  }

  Shadow check_order(unsigned lane, Region& region, std::size_t offset) const {
    const Touch touch = warp_.touch(site_, lane, region, offset, texture_->format.bytes());
    const auto stale = use_.staleness_of(touch);
    if (!stale) return warp_.worker.events.access(touch);
    return warp_.worker.reporter().suspect(Suspicion::race, warp_.at(op_, lane), ~region.address,
                                           [&] { return *stale; });
  }

  Shadow shadow_of_channel(unsigned lane, const Region& region, std::size_t offset) const {
    if (!warp_.worker.checking) return kDefined;
    const Shadow shadow = region.shadow_of(offset, texture_->format.channel_bytes);
    if (shadow != kNeverWritten) return shadow;
    return warp_.worker.reporter().suspect(
        Suspicion::unset, warp_.at(op_, lane), region.address,
        [&] { return use_.facts(fault::OfTexture::unset, region.address + offset); });
  }

  // The lanes' first taps count as one request to global memory, their second as another, and so
  // on.
  void note_request(unsigned lane, unsigned tap, Address address) {
    lanes_[tap] |= lane_bit(lane);
    addresses_[tap][lane] = address;
  }

  void count_requests() {
    for (unsigned tap = 0; tap < Taps::kMost; ++tap) {
      if (lanes_[tap] == 0) continue;
      WarpAccess access{.instruction = site_.instruction,
                        .bytes = texture_->format.bytes(),
                        .lanes = std::exchange(lanes_[tap], 0)};
      for (const unsigned lane : EachLane{access.lanes}) {
        access.addresses[lane] = addresses_[tap][lane];
      }
      Events::trace(access, warp_.block->watched, warp_.index);
      warp_.worker.events.tally(access, 1);
    }
  }

  const Op& op_;
  Warp& warp_;
  const Site& site_;
  ObjectUse use_;
  const TextureObject* texture_ = nullptr;
  std::array<ChannelFilter, kTexelChannels> filters_;
  std::array<LaneMask, Taps::kMost> lanes_{};
  std::array<std::array<Address, kWarpSize>, Taps::kMost> addresses_;
};

void read_texture(const Op& op, Warp& warp) { TextureRead(op, warp).run(); }

// As three inputs.
void append_vector(Emitter& e, std::vector<Value>& inputs, std::span<const ir::Operand> given,
                   unsigned axes, ir::Type type) {
  for (unsigned axis = 0; axis < 3; ++axis) {
    const bool is_given = axis < std::min<std::size_t>(axes, given.size());
    inputs.push_back(is_given ? e.read(given[axis], type) : e.constant(0));
  }
}

ObjectForm form_of_read(Emitter& e) {
  ObjectForm form{.layout = layout_named(e), .wants_floats = e.type(0).is_real()};
  if (!e.has(Modifier::v4) || e.type(0).width != 32) e.refuse();
  const bool is_cube = form.layout >= TexelLayout::cubemap;
  if (e.is(Opcode::tld4)) {
    const auto channel = e.which({Modifier::r, Modifier::g, Modifier::b, Modifier::a});
    if (!channel || is_cube || e.type(1) != kSingle) e.refuse();
    form.verb = ObjectForm::gather;
    form.choice = *channel;
    return form;
  }
  form.verb = static_cast<ObjectForm::Verb>(
      e.which({Modifier::base, Modifier::level, Modifier::grad}).value_or(0));
  if (e.type(1) == kSingle) return form;
  if (form.verb != ObjectForm::sample || is_cube) e.refuse();
  form.verb = ObjectForm::fetch;
  if (form.layout == TexelLayout::line) form.layout = TexelLayout::linear;
  return form;
}

void lower_texture_read(Emitter& e) {
  const ObjectForm form = form_of_read(e);
  const unsigned axes = axes_of(form.layout);
  const std::size_t details = form.verb <= ObjectForm::sample_gradient ? form.verb : 0;
  const std::size_t operands = e.instruction().operands.size();
  const bool has_offsets = operands == 3 + details && form.layout < TexelLayout::cubemap &&
                           e.operand(2 + details).kind == ir::Operand::list;
  const std::span<const ir::Operand> results = e.parts(0);
  if ((operands != 2 + details && !has_offsets) || results.size() < kTexelChannels) e.refuse();

  std::vector<Value> inputs = object_inputs(e, e.operand(1), form, e.type(1));
  append_vector(e, inputs, e.parts(operands - 1), has_offsets ? axes : 0, kB32);
  for (std::size_t i = 0; i < details; ++i) append_vector(e, inputs, e.parts(2 + i), axes, kSingle);
  std::vector<Value> outputs;
  for (unsigned i = 0; i < kTexelChannels; ++i) outputs.push_back(e.draft().fresh(false));

  e.draft().usage[ir::PointerSources::kAnywhere].include({.loads = true});
  e.emit(read_texture, inputs, outputs, e.add_site({.element_bytes = kWordBytes}));
  e.on_tainted(read_texture);
  for (unsigned i = 0; i < kTexelChannels; ++i) e.write(results[i], e.type(0), outputs[i]);
  // No array is sparse, so every texel is resident.
  if (results.size() > kTexelChannels) e.write(results.back(), kPredicate, e.constant(~0U));
}

enum Question : std::uint8_t { kWidth, kHeight, kDepth, kLayers, kLevels };

std::int64_t answer_to(Question question, const TextureObject& object, std::size_t level) {
  const Image::Position& size = object.levels[std::min(level, object.levels.size() - 1)].size;
  const bool is_volume = object.layout == TexelLayout::volume;
  if (question == kLevels) return std::ssize(object.levels);
  if (question == kLayers) {
    if (object.layout == TexelLayout::layered_cubemap) return size[2] / kCubeFaces;
    return is_layered(object.layout) ? size[2] : 0;
  }
  return question == kDepth && !is_volume ? 1 : size[question];
}

void answer_question(const Op& op, Warp& warp) {
  ObjectUse use(op, warp);
  for (const unsigned lane : EachLane{warp.active}) {
    const TextureObject* const object = use.object_of(lane);
    const auto level = use.input<std::uint32_t>(kXInput, lane);
    warp.lanes<std::uint32_t>(op.detail->outputs[0])[lane] =
        object != nullptr ? answer_to(static_cast<Question>(use.form().choice), *object, level) : 0;
  }
}

void lower_question(Emitter& e) {
  const auto question = e.which({Modifier::width, Modifier::height, Modifier::depth,
                                 Modifier::array_size, Modifier::num_mipmap_levels});
  if (!question) e.refuse();
  std::vector<Value> inputs =
      object_inputs(e, e.operand(1),
                    {.verb = e.is(Opcode::suq) ? ObjectForm::ask_surface : ObjectForm::ask_texture,
                     .choice = static_cast<std::uint8_t>(*question)});
  if (e.has(Modifier::level)) inputs[kXInput] = e.read(2, kB32);
  const Value answer = e.draft().fresh(false);
  e.emit(answer_question, inputs, {answer});
  e.write(0, kB32, answer);
}

}  // namespace

Rules texture_rules() {
  static constexpr auto kRules = std::to_array<Rule>({{Opcode::tex, lower_texture_read},
                                                      {Opcode::tld4, lower_texture_read},
                                                      {Opcode::txq, lower_question},
                                                      {Opcode::suq, lower_question}});
  return kRules;
}

}  // namespace gpulab::sim
