#include "sim/trace/array.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

#include "sim/engine/ops/float_formats.h"

namespace gpulab::sim::trace {
namespace {

constexpr std::size_t kMostParts = 4;

bool lies_at(const KnownArray& array, const Placement& place, std::span<const std::byte> contents) {
  const std::size_t row = array.row_bytes();
  for (std::size_t at = 0; at < array.bytes.size(); at += row) {
    if (std::memcmp(&contents[place.offset_of(array, at)], &array.bytes[at],
                    std::min(row, array.bytes.size() - at)) != 0) {
      return false;
    }
  }
  return true;
}

std::optional<Placement> find_copy(const KnownArray& array, std::span<const std::byte> contents) {
  if (array.bytes.empty() || array.bytes.size() > contents.size()) return std::nullopt;
  for (const Placement& place : usual_placements(array, contents.size())) {
    if (lies_at(array, place, contents)) return place;
  }
  const void* const found =
      memmem(contents.data(), contents.size(), array.bytes.data(), array.bytes.size());
  if (found == nullptr) return std::nullopt;
  const auto start =
      static_cast<std::size_t>(static_cast<const std::byte*>(found) - contents.data());
  return Placement{.start = start, .pitch = array.row_bytes()};
}

}  // namespace

std::string KnownArray::element_name(std::size_t index) const {
  if (row_length == 0 || index < origin) {
    return fmt::format("{}[{}]", name, static_cast<std::ptrdiff_t>(index - origin));
  }
  return fmt::format("{}[{}][{}]", name, (index - origin) / row_length,
                     (index - origin) % row_length);
}

std::optional<std::size_t> Placement::own_offset(const KnownArray& array,
                                                 std::size_t offset) const {
  if (offset < start || (offset - start) % pitch >= array.row_bytes()) return std::nullopt;
  const std::size_t own = (offset - start) / pitch * array.row_bytes() + (offset - start) % pitch;
  return own < array.bytes.size() ? std::optional(own) : std::nullopt;
}

std::vector<Placement> usual_placements(const KnownArray& array, std::size_t size) {
  if (array.bytes.empty() || array.bytes.size() > size) return {};
  const std::size_t row = array.row_bytes();
  const std::size_t rows = (array.bytes.size() + row - 1) / row;
  std::vector<Placement> places{{.pitch = row}, {.start = size - array.bytes.size(), .pitch = row}};
  for (std::size_t parts = 1; parts <= kMostParts; ++parts) {
    const std::size_t pitch = size / parts / rows;
    for (std::size_t part = 0; part < parts && pitch * rows * parts == size && pitch >= row;
         ++part) {
      places.push_back({.start = part * rows * pitch, .pitch = pitch});
    }
  }
  return places;
}

std::vector<Placement> find_copies(std::span<const KnownArray> known,
                                   std::span<const std::byte> contents) {
  std::vector<Placement> found;
  for (std::size_t i = 0; i < known.size(); ++i) {
    std::optional<Placement> place =
        known[i].address == 0 && known[i].is_set ? find_copy(known[i], contents) : std::nullopt;
    if (!place) continue;
    place->known = i;
    found.push_back(*place);
  }
  // A short array can turn up within a longer one by chance.
  const std::vector<Placement> all = found;
  std::erase_if(found, [&](const Placement& place) {
    return std::ranges::any_of(all, [&](const Placement& other) {
      return other.known != place.known && other.own_offset(known[other.known], place.start) &&
             known[other.known].bytes.size() >= known[place.known].bytes.size();
    });
  });
  return found;
}

std::string Array::element_name(std::size_t offset) const {
  if (space == Space::local) return "local memory";
  return fmt::format("{}[{}]", name.empty() ? "(unnamed)" : name, offset / element_bytes());
}

// nvcc moves floats with integer instructions too, but never the other way round.
void Array::learn_type(ir::Type used) {
  if (is_typed || used.bytes() == 0 || used.bytes() > 8) return;
  if (used.kind == ir::Type::tf32) used.kind = ir::Type::floating;
  used.count = 1;
  if (used.is_real() && !type.is_real()) {
    type = used;
  } else if (type.width == 0) {
    type = {used.width == 8 ? ir::Type::unsigned_int : ir::Type::signed_int, used.width};
  }
}

std::uint64_t bits_at(const std::byte* bytes, unsigned count) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, std::min<std::size_t>(count, sizeof bits));
  return bits;
}

std::string show_value(std::uint64_t bits, ir::Type type) {
  const unsigned unused = 64 - std::clamp<unsigned>(type.width, 8, 64);
  bits = bits << unused >> unused;
  const auto word = static_cast<std::uint32_t>(bits);
  if (type.kind == ir::Type::bfloat) return fmt::format("{}", widen_bfloat(word));
  if (type.kind == ir::Type::signed_int) {
    return fmt::format("{}", static_cast<std::int64_t>(bits << unused) >> unused);
  }
  if (type.kind == ir::Type::unsigned_int) return fmt::format("{}", bits);
  if (type.kind != ir::Type::floating) return fmt::format("{:#x}", bits);
  if (type.width == 64) return fmt::format("{}", std::bit_cast<double>(bits));
  return fmt::format("{}", type.width == 16 ? widen_half(word) : std::bit_cast<float>(word));
}

}  // namespace gpulab::sim::trace
