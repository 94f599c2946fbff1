// Copies and fills: their checks, when they block the host, and what they do when they run.
#pragma once

#include <cstddef>
#include <optional>

#include "sim/device/context.h"

namespace gpulab::sim {

// In bytes, rows and slices.
struct CopyExtent {
  std::size_t width = 0;
  std::size_t height = 1;
  std::size_t depth = 1;
};

// One end of a copy.
struct CopyEnd {
  Address address = 0;
  std::size_t pitch = 0;        // between rows
  std::size_t slice_pitch = 0;  // between slices
};

struct End {
  CopyEnd place;
  Allocation* allocation = nullptr;  // null for the host's ordinary memory

  std::size_t offset() const { return place.address - allocation->address; }
  bool is_on_host() const {
    return allocation == nullptr || allocation->residence == Residence::pinned;
  }
};

// Its low bytes are repeated along each row.
struct FillValue {
  std::uint32_t bits = 0;
  unsigned bytes = 1;
};

CopyEnd place_in(const cudaPitchedPtr& volume, const cudaPos& corner);
// The stream, if the current call's name says that it takes one.
std::optional<Address> stream_if_async(const Context& context, Address stream);

// `stream` is the handle that an asynchronous call was given, and empty for any other.
void issue_copy(Context& context, CopyEnd to, CopyEnd from, CopyExtent extent, int kind,
                std::optional<Address> stream);
void issue_fill(Context& context, CopyEnd to, FillValue value, CopyExtent extent,
                std::optional<Address> stream);

}  // namespace gpulab::sim
