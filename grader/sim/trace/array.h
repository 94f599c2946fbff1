// Arrays as a trace names them, and how it knows a caller's arrays on the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "chip/geometry.h"
#include "sim/ir/module.h"

namespace gpulab::sim::trace {

// One that the caller has, such as a test's input. Its bytes must outlive the recorder's use.
struct KnownArray {
  std::string name;
  std::span<const std::byte> bytes;
  ir::Type type;
  std::size_t row_length = 0;  // in elements; 0 if it has no rows
  std::size_t origin = 0;      // the element that the program's pointer points to
  Address address = 0;         // 0 if it lies on the host, and the program makes its own copy
  bool is_set = true;          // before the call

  std::size_t size() const { return bytes.size() / type.bytes(); }
  std::size_t row_bytes() const {
    return row_length != 0 ? row_length * type.bytes() : bytes.size();
  }
  // "b[32][0]", for an index from the start of `bytes`.
  std::string element_name(std::size_t index) const;
};

// Where the rows of a known array lie in an allocation.
struct Placement {
  std::size_t known = 0;
  std::size_t start = 0;
  std::size_t pitch = 0;

  std::size_t offset_of(const KnownArray& array, std::size_t own_offset) const {
    return start + own_offset / array.row_bytes() * pitch + own_offset % array.row_bytes();
  }
  // The other way round. Nothing for a byte outside the rows.
  std::optional<std::size_t> own_offset(const KnownArray& array, std::size_t offset) const;
  bool operator==(const Placement&) const = default;
};

// The ways in which a program may lay an array out in an allocation of `size` bytes: packed, at
// either end, or in pitched rows that fill it or one of a few equal parts.
std::vector<Placement> usual_placements(const KnownArray& array, std::size_t size);

// Of the known arrays that an allocation holds exact copies of. A stretch that could be either of
// two is neither.
std::vector<Placement> find_copies(std::span<const KnownArray> known,
                                   std::span<const std::byte> contents);

struct Array {
  std::string name;
  Space space = Space::global;
  Address address = 0;
  std::size_t size = 0;
  ir::Type type;          // its width is 0 until something shows it
  bool is_typed = false;  // by a declaration, and not only by how instructions move it
  std::vector<Placement> placements;

  // Of an element.
  unsigned element_bytes() const { return type.width != 0 ? type.bytes() : 4; }
  std::string element_name(std::size_t offset) const;
  void learn_type(ir::Type used);
  bool operator==(const Array&) const = default;
};

std::uint64_t bits_at(const std::byte* bytes, unsigned count);
std::string show_value(std::uint64_t bits, ir::Type type);

}  // namespace gpulab::sim::trace
