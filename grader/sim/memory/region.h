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

  bool is_of_one_block() const { return space == Space::shared && !is_distributed; }

  // A value counts as defined if any of its bytes is, since structs are copied with their padding.
  Shadow shadow_of(std::size_t offset, std::size_t bytes) const;
  void set_shadows(std::size_t offset, std::size_t bytes, Shadow shadow);
  void unset_all();
  void forget_accesses();
  // Frees the shadows if all bytes are defined.
  void drop_shadows();
  bool is_blank() const { return undefined_bytes == size && version == 1 && !host_sees; }

  template <unsigned kBytes>
  Shadow shadow_of(Piece<kBytes> piece) const {
    return survey(piece).any_undefined ? shadow_of(piece.offset, kBytes) : kDefined;
  }
  template <unsigned kBytes>
  void set_shadows(Piece<kBytes> piece, Shadow shadow) {
    const auto [any_defined, any_undefined] = survey(piece);
    if (any_undefined)
      undefined_bytes -= any_defined ? count_undefined(piece.offset, kBytes) : kBytes;
    std::memset(shadows + piece.offset, shadow, kBytes);
    if (shadow == kDefined) return;
    undefined_bytes += kBytes;
    ++version;
  }

  Address address;
  std::size_t size;
  std::byte* data;
  std::size_t undefined_bytes;
  std::uint64_t version = 1;  // until this changes, what was seen to be defined still is
  Shadow* shadows;            // one for each byte; may be null while all are defined
  History history;
  // While a launch is speculative, these may stand in for the history. See checks/screen.h.
  GlobalScreen* global_screen = nullptr;
  SharedTags* shared_tags = nullptr;
  ZeroedArray<std::byte> backup;  // for `Undo`; kept between launches, as fresh pages are slow

  Space space;
  Address chip_address;  // what observers are told that `address` is
  bool host_sees = false;
  bool sized_by_launch = false;  // `extern __shared__`
  bool is_distributed = false;   // shared memory that the other blocks of a cluster can reach
  bool written_outside = false;  // then reads outside it have the same cause
  std::string name;
  Location allocated_at;
  Epoch prepared_at =
      0;  // the start of the last launch that used it, or its cluster's last meeting

 private:
  // What the bytes may include.
  struct Survey {
    bool any_defined = false;
    bool any_undefined = false;
  };

  // Nearly always all the bytes are alike, which whole words can tell.
  template <unsigned kBytes>
  Survey survey(Piece<kBytes> piece) const {
    using Word = std::conditional_t<kBytes % 8 == 0, std::uint64_t,
                                    std::conditional_t<kBytes == 4, std::uint32_t, Shadow>>;
    std::array<Word, kBytes / sizeof(Word)> words;
    std::memcpy(words.data(), shadows + piece.offset, kBytes);
    const Shadow first = shadows[piece.offset];
    const Word all_like_first = static_cast<Word>(~Word{0}) / 0xff * first;
    Word differences = 0;
    for (const Word word : words) differences |= word ^ all_like_first;
    return {differences != 0 || first == kDefined, differences != 0 || first != kDefined};
  }
  std::size_t count_undefined(std::size_t offset, std::size_t bytes) const;

  ZeroedArray<std::byte> storage_;
  ZeroedArray<Shadow> shadow_storage_;
};

}  // namespace gpulab::sim
