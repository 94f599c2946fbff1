// cuRAND's host interface.
#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <numbers>

#include "sim/device/host_access.h"
#include "sim/device/libraries/library_call.h"
#include "sim/device/libraries/library_work.h"
#include "sim/device/libraries/random_sequences.h"

namespace gpulab::sim {
namespace {

// Of curandStatus_t.
enum RandomStatus : std::uint8_t {
  kRandomNotInitialized = 101,
  kRandomTypeError = 103,
  kRandomOutOfRange = 104,
  kRandomLengthNotMultiple = 105,
  kRandomLaunchFailure = 201,
};

enum class Distribution : std::uint8_t { bits, uniform, normal, log_normal };

// By Newton's method, in the lower tail, from a start that it cannot overshoot from.
double inverse_of_normal(double probability) {
  constexpr int kSteps = 6;
  const double tail = std::max(std::min(probability, 1 - probability), 0x1p-54);
  double x = -std::sqrt(-2 * std::log(tail));
  for (int step = 0; step < kSteps; ++step) {
    const double below = std::erfc(-x / std::numbers::sqrt2) / 2;
    const double density = std::exp(-x * x / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    x -= std::log(below / tail) * below / density;
  }
  return probability < 0.5 ? x : -x;
}

// The numbers that one call asks for.
class RandomFill {
 public:
  RandomFill(const Generator& generator, Distribution distribution, Number number,
             std::size_t count, double mean, double deviation)
      : generator_(generator),
        distribution_(distribution),
        number_(number),
        count_(count),
        mean_(mean),
        deviation_(deviation) {}

  // Calls take(first, bytes) for one piece after another.
  void generate(const std::function<void(std::size_t, std::span<const std::byte>)>& take) const {
    constexpr std::size_t kAtOnce = 4096;
    const auto directions = sobol_directions(generator_.dimensions);
    for (std::size_t first = 0; first < count_; first += kAtOnce) {
      std::vector<std::uint64_t> words;
      std::vector<double> values;
      for (std::size_t i = first; i < std::min(count_, first + kAtOnce); ++i) {
        if (generator_.sobol_bits != 0) {
          add_quasirandom(directions, i, words, values);
        } else if (distribution_ <= Distribution::uniform || i % 2 == 0) {
          add_pseudorandom(words, values);
        }
      }
      take(first, bytes_for(words, values));
    }
  }

 private:
  static double uniform_float(std::uint64_t word) {
    return static_cast<float>(word) * 0x1p-32F + 0x1p-33F;
  }

  // Normal numbers come in pairs, by Box and Muller's method.
  void add_pseudorandom(std::vector<std::uint64_t>& words, std::vector<double>& values) const {
    Xorwow& stream = generator_.streams->take_turn();
    const auto uniform = [&] {
      const std::uint64_t word = stream.next();
      if (number_ != Number::f64) return uniform_float(word);
      return static_cast<double>(word ^ std::uint64_t{stream.next()} << 21) * 0x1p-53 + 0x1p-54;
    };
    if (distribution_ == Distribution::bits) return words.push_back(stream.next());
    if (distribution_ == Distribution::uniform) return values.push_back(uniform());
    const double radius = std::sqrt(-2 * std::log(uniform()));
    const double angle = 2 * std::numbers::pi * uniform();
    values.push_back(shaped(radius * std::sin(angle)));
    values.push_back(shaped(radius * std::cos(angle)));
  }

  // All the points' first coordinates come first, then all their second ones, and so on.
  void add_quasirandom(const std::vector<Directions>& directions, std::size_t index,
                       std::vector<std::uint64_t>& words, std::vector<double>& values) const {
    const std::size_t points = count_ / directions.size();
    const std::uint64_t point =
        sobol_point(directions[index / points], generator_.position + index % points);
    const std::uint64_t word = point >> (64 - generator_.sobol_bits);
    if (distribution_ == Distribution::bits) return words.push_back(word);
    const bool is_wide = generator_.sobol_bits == 64 && number_ == Number::f64;
    const double half_step = is_wide ? 0x1p-54 : 0x1p-33;
    const double middle =
        static_cast<double>(point >> (is_wide ? 11 : 32)) * 2 * half_step + half_step;
    if (distribution_ != Distribution::uniform) {
      values.push_back(shaped(inverse_of_normal(middle)));
    } else if (number_ == Number::f32) {
      values.push_back(uniform_float(point >> 32));
    } else {
      values.push_back(is_wide ? middle : middle + half_step);
    }
  }

  double shaped(double standard) const {
    const double normal = mean_ + deviation_ * standard;
    return distribution_ == Distribution::log_normal ? std::exp(normal) : normal;
  }

  std::vector<std::byte> bytes_for(std::span<const std::uint64_t> words,
                                   std::span<const double> values) const {
    if (words.empty()) return encoded(values, number_);
    const std::size_t each = bytes_of(number_);
    std::vector<std::byte> bytes(words.size() * each);
    for (std::size_t i = 0; i < words.size(); ++i) std::memcpy(&bytes[i * each], &words[i], each);
    return bytes;
  }

  Generator generator_;
  Distribution distribution_;
  Number number_;
  std::size_t count_;
  double mean_, deviation_;
};

Generator& generator_of(LibraryCall& call) {
  return call.find(call.context.libraries.generators, kRandomNotInitialized)->second;
}

template <Distribution kDistribution, Number kNumber>
void random_generate(LibraryCall& call) {
  Generator& generator = generator_of(call);
  const Operand to{call.word(), kNumber, call.word()};
  const bool is_pseudorandom = generator.sobol_bits == 0;
  if (kDistribution == Distribution::bits &&
      (kNumber == Number::u64) != (generator.sobol_bits == 64)) {
    call.refuse(kRandomTypeError, "the generator's words have another width");
  }
  const bool has_pairs = is_pseudorandom && kDistribution >= Distribution::normal;
  const unsigned at_a_turn = has_pairs ? 2 : generator.dimensions;
  if (to.rows % at_a_turn != 0) {
    call.refuse(
        kRandomLengthNotMultiple,
        fmt::format("it is asked for {} numbers, which is no multiple of {}", to.rows, at_a_turn),
        has_pairs ? "normal numbers come in pairs: round the count and the array up"
                  : "ask for whole points, with a number for each dimension");
  }
  if (is_pseudorandom && !generator.streams) {
    generator.streams = std::make_shared<XorwowStreams>(generator.seed, generator.position);
  }
  const RandomFill fill{generator, kDistribution, kNumber, to.rows, call.real(), call.real()};
  if (generator.is_on_host) {
    fill.generate([&](std::size_t first, std::span<const std::byte> bytes) {
      store_bytes(call.context, to.address + first * bytes_of(kNumber), bytes);
    });
  } else {
    LibraryWork::issue(call.context, generator.stream, [fill, to](LibraryWork& work) {
      fill.generate([&](std::size_t first, std::span<const std::byte> bytes) {
        work.write_bytes(to, first, bytes);
      });
    });
  }
  generator.position += to.rows / at_a_turn;
}

template <bool kIsOnHost>
void random_create(LibraryCall& call) {
  constexpr std::array kPseudorandom{100, 101, 121, 141, 142, 161};
  constexpr int kFirstSobol = 200, kSobol64 = 203, kScrambled32 = 202, kScrambled64 = 204;
  const Address result = call.word();
  const int type = call.integer();
  if (type == kScrambled32 || type == kScrambled64) throw lacking("scrambled Sobol sequences");
  Generator generator{.is_on_host = kIsOnHost};
  if (type >= kFirstSobol && type <= kSobol64) {
    generator.sobol_bits = type == kSobol64 ? 64 : 32;
  } else if (!std::ranges::contains(kPseudorandom, type)) {
    call.refuse(kRandomTypeError, fmt::format("{} is no type of generator", type));
  }
  call.create(call.context.libraries.generators, result, generator);
}

void random_destroy(LibraryCall& call) {
  auto& generators = call.context.libraries.generators;
  generators.erase(call.find(generators, kRandomNotInitialized));
}

void random_set_stream(LibraryCall& call) {
  Generator& generator = generator_of(call);
  const Address stream = call.word();
  call.context.stream_named(stream);
  generator.stream = stream;
}

// As in cuRAND, a new seed does not take the offset back to 0.
void random_set_seed(LibraryCall& call) {
  Generator& generator = generator_of(call);
  if (generator.sobol_bits != 0)
    call.refuse(kRandomTypeError, "a quasirandom generator has no seed");
  generator.seed = call.word();
  generator.streams = nullptr;
}

void random_set_offset(LibraryCall& call) {
  Generator& generator = generator_of(call);
  generator.position = call.word();
  generator.streams = nullptr;
}

void random_set_ordering(LibraryCall& call) {
  constexpr int kFirstPseudorandom = 100, kLastPseudorandom = 104, kQuasirandom = 201;
  const bool is_quasirandom = generator_of(call).sobol_bits != 0;
  const int order = call.integer();
  if (is_quasirandom ? order != kQuasirandom
                     : order < kFirstPseudorandom || order > kLastPseudorandom) {
    call.refuse(kRandomOutOfRange, "the ordering does not suit this type of generator");
  }
}

void random_set_dimensions(LibraryCall& call) {
  Generator& generator = generator_of(call);
  const auto dimensions = static_cast<unsigned>(call.integer());
  if (generator.sobol_bits == 0) {
    call.refuse(kRandomTypeError, "only a quasirandom generator has dimensions");
  }
  if (dimensions == 0 || dimensions > wire::kSobolDimensions) {
    call.refuse(kRandomOutOfRange, "there can be 1 to 20,000 dimensions");
  }
  generator.dimensions = dimensions;
}

void random_generate_seeds(LibraryCall& call) { generator_of(call); }

// Fills the stand-in runtime's table.
template <class Word, int kPlainSet>
void random_directions(LibraryCall& call) {
  constexpr unsigned kBits = 8 * sizeof(Word);
  const Address table = call.word();
  const int set = call.integer();
  if (set == kPlainSet + 1) throw lacking("scrambled Sobol sequences");
  if (set != kPlainSet) call.refuse(kRandomOutOfRange, "the set has vectors of another width");
  std::vector<Word> words;
  for (const Directions& directions : sobol_directions(wire::kSobolDimensions)) {
    for (unsigned i = 0; i < kBits; ++i) words.push_back(directions[i] >> (64 - kBits));
  }
  store_bytes(call.context, table, std::as_bytes(std::span(words)));
}

template <void (*kHandler)(LibraryCall&)>
constexpr Call random_call() {
  return library_call<kHandler, kRandomLaunchFailure>();
}

}  // namespace

Calls random_calls() {
  using enum Distribution;
  using enum Number;
  return {
      {"curandCreateGenerator", random_call<random_create<false>>()},
      {"curandCreateGeneratorHost", random_call<random_create<true>>()},
      {"curandDestroyGenerator", random_call<random_destroy>()},
      {"curandSetStream", random_call<random_set_stream>()},
      {"curandSetPseudoRandomGeneratorSeed", random_call<random_set_seed>()},
      {"curandSetGeneratorOffset", random_call<random_set_offset>()},
      {"curandSetGeneratorOrdering", random_call<random_set_ordering>()},
      {"curandSetQuasiRandomGeneratorDimensions", random_call<random_set_dimensions>()},
      {"curandGenerateSeeds", random_call<random_generate_seeds>()},
      {"curandGenerate", random_call<random_generate<bits, u32>>()},
      {"curandGenerateLongLong", random_call<random_generate<bits, u64>>()},
      {"curandGenerateUniform", random_call<random_generate<uniform, f32>>()},
      {"curandGenerateUniformDouble", random_call<random_generate<uniform, f64>>()},
      {"curandGenerateNormal", random_call<random_generate<normal, f32>>()},
      {"curandGenerateNormalDouble", random_call<random_generate<normal, f64>>()},
      {"curandGenerateLogNormal", random_call<random_generate<log_normal, f32>>()},
      {"curandGenerateLogNormalDouble", random_call<random_generate<log_normal, f64>>()},
      {"curandGetDirectionVectors32", random_call<random_directions<std::uint32_t, 101>>()},
      {"curandGetDirectionVectors64", random_call<random_directions<std::uint64_t, 103>>()},
  };
}

}  // namespace gpulab::sim
