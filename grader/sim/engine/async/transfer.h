// One thread's bulk copy, of a plain range or of a tensor's box, once its addresses are worked out.
#pragma once

#include <vector>

#include "sim/engine/async/async_work.h"

namespace gpulab::sim {

// The bytes are gathered into a buffer, and scattered from there.
struct Transfer {
  struct Part {
    Address address = 0;
    std::size_t position = 0;  // in the buffer
    std::size_t bytes = 0;
  };
  struct Side {
    Address object = 0;  // any address that names it
    std::vector<Part> parts;
  };

  Side source;  // with no object, the bytes are `values`
  Side destination;
  std::vector<std::byte> values;
  std::vector<Shadow> shadows;  // of the values; empty if all are defined
  std::size_t bytes = 0;
  std::size_t padding = 0;  // that the chip adds to a part, and that may lie past its object
  unsigned element_bytes = 1;
  std::uint64_t fill = 0;  // the element that stands where the source has no part
  std::uint32_t (*convert)(std::uint32_t) = nullptr;  // for each word that is read
  const Combination* reduction = nullptr;
  bool counts_source = true;  // a multicast reads it once for all
  Address barrier = 0;        // on which it ends; with none, it joins its thread's open group
};

// The op's site is the instruction's.
void start_transfer(const Transfer& transfer, const Op& op, Warp& warp, unsigned lane);

}  // namespace gpulab::sim
