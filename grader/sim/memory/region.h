// One object in memory, with what the checks remember about each of its bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "chip/geometry.h"
#include "finding/finding.h"
#include "sim/memory/history.h"
#include "sim/memory/runs.h"
#include "sim/memory/zeroed_array.h"

namespace gpulab::sim {

// Whether a byte or a register holds a defined value. Other shadows name an entry of `Origins`.
using Shadow = std::uint8_t;
constexpr Shadow kNeverWritten = 0;
constexpr Shadow kDefined = 255;

class GlobalScreen;
class SharedTags;

struct Region {
  // All its bytes start unset. It keeps them in `backing` if given.
  Region(Space space, Address address, std::size_t size, std::byte* backing = nullptr);
  // A view of bytes and shadows that something else owns, with a history and counts of its own.
  Region(Space space, Address address, std::size_t size, std::byte* bytes, Shadow* shadows,
         std::size_t undefined_bytes);

  bool contains(Address first, std::size_t bytes) const {
    return first - address <= size && bytes <= size - (first - address);
  }

  // A value counts as defined if any of its bytes is, since structs are copied with their padding.
  Shadow shadow_of(std::size_t offset, std::size_t bytes) const;
  void set_shadows(std::size_t offset, std::size_t bytes, Shadow shadow);
  void unset_all();
  void forget_accesses();
  // Frees the shadows if all bytes are defined.
  void drop_shadows();
  bool is_blank() const { return undefined_bytes == size && version == 1 && !host_sees; }

  template <unsigned kBytes>
  void set_shadows(Piece<kBytes> piece, Shadow shadow) {
    using Word = std::conditional_t<kBytes % 8 == 0, std::uint64_t,
                                    std::conditional_t<kBytes == 4, std::uint32_t, Shadow>>;
    Shadow* const first = shadows + piece.offset;
    std::array<Word, kBytes / sizeof(Word)> words;
    std::memcpy(words.data(), first, kBytes);
    Word any_set = 0;
    Word any_clear = 0;
    for (const Word word : words) {
      any_set |= word;
      any_clear |= ~word;
    }
    std::size_t were_undefined = any_clear == 0 ? 0 : kBytes;
    if (any_set != 0 && any_clear != 0) were_undefined = count_undefined(piece.offset, kBytes);
    std::memset(first, shadow, kBytes);
    undefined_bytes -= were_undefined;
    if (shadow == kDefined) return;
    undefined_bytes += kBytes;
    ++version;
  }

  Address address;
  std::size_t size;
  std::byte* data;
  std::size_t undefined_bytes;
  std::uint64_t version = 1;    // until this changes, what was seen to be defined still is
  Shadow* shadows;  // one for each byte; may be null while all are defined
  History history;
  // While a launch is speculative, these may stand in for the history. See checks/screen.h.
  GlobalScreen* global_screen = nullptr;
  SharedTags* shared_tags = nullptr;
  ZeroedArray<std::byte> backup;  // for `Undo`; kept between launches, as fresh pages are slow

  Space space;
  Address chip_address;  // what observers are told that `address` is
  bool host_sees = false;
  bool sized_by_launch = false;  // `extern __shared__`
  bool written_outside = false;  // then reads outside it have the same cause
  std::string name;
  Location allocated_at;
  Epoch prepared_at = 0;  // the start of the last launch that used it

 private:
  std::size_t count_undefined(std::size_t offset, std::size_t bytes) const;

  ZeroedArray<std::byte> storage_;
  ZeroedArray<Shadow> shadow_storage_;
};

}  // namespace gpulab::sim
