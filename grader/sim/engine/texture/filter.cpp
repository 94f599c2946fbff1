#include "sim/engine/texture/filter.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/engine/ops/float_formats.h"

namespace gpulab::sim {
namespace {

// The half that the chip takes each sRGB byte for. They stray from the formula by up to 0.6%.
constexpr std::array<std::uint16_t, 256> kLinearOfSrgb{
    0x0000, 0x0d00, 0x1100, 0x1380, 0x1500, 0x1640, 0x1780, 0x1860, 0x1900, 0x19a0, 0x1a40, 0x1ae0,
    0x1b80, 0x1c20, 0x1c80, 0x1ce0, 0x1d50, 0x1dc0, 0x1e30, 0x1eb0, 0x1f30, 0x1fb0, 0x2018, 0x2060,
    0x20b0, 0x20f8, 0x2148, 0x21a0, 0x21f0, 0x2248, 0x22a8, 0x2300, 0x2360, 0x23d0, 0x2418, 0x2450,
    0x2488, 0x24c0, 0x24f8, 0x2530, 0x2570, 0x25b0, 0x25f0, 0x2630, 0x2670, 0x26b8, 0x2700, 0x2748,
    0x2790, 0x27e0, 0x2818, 0x2840, 0x2868, 0x2890, 0x28b8, 0x28e0, 0x2910, 0x2940, 0x2968, 0x2998,
    0x29c8, 0x29f8, 0x2a28, 0x2a60, 0x2a90, 0x2ac0, 0x2b00, 0x2b30, 0x2b60, 0x2ba0, 0x2bd0, 0x2c08,
    0x2c28, 0x2c40, 0x2c60, 0x2c80, 0x2ca0, 0x2cc0, 0x2ce0, 0x2d00, 0x2d20, 0x2d48, 0x2d68, 0x2d88,
    0x2db0, 0x2dd0, 0x2df8, 0x2e18, 0x2e40, 0x2e68, 0x2e88, 0x2eb0, 0x2ed8, 0x2f00, 0x2f28, 0x2f50,
    0x2f80, 0x2fa0, 0x2fd0, 0x3000, 0x3010, 0x3028, 0x3040, 0x3058, 0x3070, 0x3088, 0x30a0, 0x30b8,
    0x30d0, 0x30e8, 0x3100, 0x3118, 0x3130, 0x3148, 0x3160, 0x3180, 0x3198, 0x31b0, 0x31d0, 0x31e8,
    0x3200, 0x3220, 0x3238, 0x3258, 0x3270, 0x3290, 0x32b0, 0x32c8, 0x32e8, 0x3308, 0x3328, 0x3340,
    0x3360, 0x3380, 0x33a0, 0x33c0, 0x33e0, 0x3400, 0x3410, 0x3420, 0x3430, 0x3440, 0x3450, 0x3468,
    0x3478, 0x3488, 0x3498, 0x34a8, 0x34c0, 0x34d0, 0x34e0, 0x34f0, 0x3508, 0x3518, 0x3528, 0x3540,
    0x3550, 0x3568, 0x3578, 0x3590, 0x35a0, 0x35b0, 0x35c8, 0x35e0, 0x35f0, 0x3608, 0x3618, 0x3630,
    0x3640, 0x3658, 0x3670, 0x3688, 0x3698, 0x36b0, 0x36c8, 0x36d8, 0x36f0, 0x3708, 0x3720, 0x3738,
    0x3750, 0x3768, 0x3780, 0x3790, 0x37b0, 0x37c0, 0x37e0, 0x37f0, 0x3808, 0x3810, 0x3820, 0x3828,
    0x3838, 0x3848, 0x3850, 0x3860, 0x3868, 0x3878, 0x3888, 0x3890, 0x38a0, 0x38b0, 0x38b8, 0x38c8,
    0x38d8, 0x38e0, 0x38f0, 0x3900, 0x3908, 0x3918, 0x3928, 0x3938, 0x3948, 0x3950, 0x3960, 0x3970,
    0x3980, 0x3990, 0x3998, 0x39a8, 0x39b8, 0x39c8, 0x39d8, 0x39e8, 0x39f8, 0x3a08, 0x3a18, 0x3a28,
    0x3a38, 0x3a48, 0x3a58, 0x3a68, 0x3a78, 0x3a88, 0x3a98, 0x3aa8, 0x3ab8, 0x3ac8, 0x3ad8, 0x3ae8,
    0x3af8, 0x3b08, 0x3b18, 0x3b28, 0x3b40, 0x3b50, 0x3b60, 0x3b70, 0x3b80, 0x3b90, 0x3ba0, 0x3bb0,
    0x3bd0, 0x3be0, 0x3bf0, 0x3c00};

constexpr int kHalfDigits = 11;
constexpr int kSingleDigits = 24;
constexpr int kLeastHalfExponent = -14;
constexpr std::uint32_t kBlendedHalfNan = 0x7fffe000;

int exponent_of(double x) {
  return static_cast<int>(std::bit_cast<std::uint64_t>(x) >> 52 & 0x7ff) - 1023;
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

// To a multiple of 2 ^ `exponent`, after `nudge` such steps away from 0.
double cut(double x, int exponent, double nudge = 0) {
  const auto steps = static_cast<std::int64_t>(std::abs(x) * power_of_two(-exponent) + nudge);
  return std::copysign(static_cast<double>(steps) * power_of_two(exponent), x);
}

// A NaN keeps its sign and its payload.
std::uint32_t bits_of_half(std::uint32_t half) {
  const float value = widen_half(half);
  if (!std::isnan(value)) return std::bit_cast<std::uint32_t>(value);
  return (half & 0x8000) << 16 | 0x7f800000 | (half & 0x3ff) << 13;
}

}  // namespace

ChannelFilter::ChannelFilter(const TextureObject& texture, unsigned channel)
    : is_signed_(texture.format.kind == TexelFormat::signed_int),
      bits_(8 * texture.format.channel_bytes),
      border_(texture.sampler.border_color[channel]) {
  const bool is_alpha = channel != 0 && channel == texture.format.channels - 1;
  if (texture.format.kind == TexelFormat::floating) {
    encoding_ = bits_ == 16 ? Encoding::half : Encoding::single;
  } else if (texture.sampler.normalizes_integers) {
    encoding_ = is_signed_ ? Encoding::snorm : Encoding::unorm;
    if (texture.sampler.is_srgb && bits_ == 8 && !is_signed_ && !is_alpha) {
      encoding_ = Encoding::srgb;
    }
  }
}

std::uint32_t ChannelFilter::border() const {
  if (encoding_ == Encoding::half) return narrow_float<5, 10>(border_, Rounding::toward_zero);
  if (encoding_ == Encoding::single || encoding_ == Encoding::integer) {
    return std::bit_cast<std::uint32_t>(border_);
  }
  const float colour = std::isnan(border_) ? 0 : std::clamp(border_, is_signed_ ? -1.0F : 0, 1.0F);
  if (encoding_ == Encoding::srgb) {
    const auto distance = [&](std::uint16_t half) { return std::abs(widen_half(half) - colour); };
    return std::ranges::min_element(kLinearOfSrgb, {}, distance) - kLinearOfSrgb.begin();
  }
  return std::lround(cut(colour, -static_cast<int>(bits_) - 4) * largest());
}

std::int32_t ChannelFilter::as_integer(std::uint32_t stored) const {
  const unsigned spare = 32 - bits_;
  return is_signed_ ? static_cast<std::int32_t>(stored << spare) >> spare
                    : static_cast<std::int32_t>(stored << spare >> spare);
}

std::uint32_t ChannelFilter::convert(std::uint32_t stored) const {
  if (encoding_ == Encoding::single) return stored;
  if (encoding_ == Encoding::integer) return as_integer(stored);
  if (encoding_ == Encoding::srgb) stored = kLinearOfSrgb[stored];
  if (encoding_ >= Encoding::srgb) return bits_of_half(stored);
  const float fraction = static_cast<float>(as_integer(stored)) / static_cast<float>(largest());
  return std::bit_cast<std::uint32_t>(std::max(fraction, -1.0F));
}

std::uint32_t ChannelFilter::blend(std::span<const Tap> taps, const std::uint32_t* stored) const {
  if (encoding_ == Encoding::single && taps.size() == 1) {
    return std::bit_cast<std::uint32_t>(canonical(flushed(std::bit_cast<float>(*stored))));
  }
  if (encoding_ >= Encoding::srgb) return blend_floats(taps, stored);
  return std::bit_cast<std::uint32_t>(blend_normalized(taps, stored));
}

// The result has 16 bits, whatever the texels have.
float ChannelFilter::blend_normalized(std::span<const Tap> taps,
                                      const std::uint32_t* stored) const {
  std::int32_t sum = 0;
  for (const Tap& tap : taps) sum += tap.weight * as_integer(*stored++);
  if (bits_ == 16) {
    sum = (sum + kWholeWeight / 2) >> 8;
  } else if (is_signed_) {
    sum += ((sum >> 4) + (sum >> 12) + 4) >> 3;  // about 32767 / (127 * 256) times as much
  } else {
    sum += (sum + kWholeWeight / 2) >> 8;
  }
  return std::max(static_cast<float>(sum) / (is_signed_ ? 32767.0F : 65535.0F), -1.0F);
}

// Each quad's texels are lined up with its largest, and lose the bits that fall below its last
// kept one. The weighted sum is exact, and is rounded to the texels' own format, with ties away
// from 0.
std::uint32_t ChannelFilter::blend_floats(std::span<const Tap> taps,
                                          const std::uint32_t* stored) const {
  const bool is_half = encoding_ != Encoding::single;
  const int digits = is_half ? kHalfDigits : kSingleDigits;
  const int kept_digits = encoding_ == Encoding::srgb ? 8 : digits + 4;
  const int least_exponent = is_half ? kLeastHalfExponent : -126;
  std::array<double, Taps::kMost> values;
  std::array<int, 4> exponents;
  exponents.fill(least_exponent);
  double rough = 0;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    values[i] = flushed(std::bit_cast<float>(convert(stored[i])));
    exponents[taps[i].quad] = std::max(exponents[taps[i].quad], exponent_of(values[i]));
    rough += values[i];
  }
  if (std::isnan(rough)) return is_half ? kBlendedHalfNan : kCanonicalNan;
  if (std::isinf(rough)) return std::bit_cast<std::uint32_t>(static_cast<float>(rough));

  double sum = -0.0;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    sum += taps[i].weight * cut(values[i], exponents[taps[i].quad] + 1 - kept_digits);
  }
  sum /= kWholeWeight;
  sum = cut(sum, std::max(exponent_of(sum), least_exponent) + 1 - digits, 0.5);
  return std::bit_cast<std::uint32_t>(flushed(static_cast<float>(sum)));
}

}  // namespace gpulab::sim
