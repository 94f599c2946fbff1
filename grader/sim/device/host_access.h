// What happens when host code, or a runtime call on its behalf, touches one of the device's
// addresses.
#pragma once

#include <bit>
#include <cstddef>
#include <span>

#include "sim/device/context.h"

namespace gpulab::sim {

// Host code has faulted at an address in the device's range. Checks the access and lets it go on,
// or reports why it cannot and halts.
void host_faulted(Context& context, Address address, wire::Touch touch);

// The same for bytes that are about to be used. Pageable host memory needs nothing.
void host_will_touch(Context& context, Address first, std::size_t size, wire::Touch touch);

// Before work that may use the mapping is issued, or it is freed.
void close_to_host(Context& context, Mapping& mapping);
void close_all_to_host(Context& context);

// Moves managed memory, and counts it. Returns the number of bytes that moved.
std::size_t migrate(Context& context, Mapping& mapping, Side to, std::size_t offset,
                    std::size_t size);

// Finishes the queued work, whose faults may be the cause, then halts as the signal would.
[[noreturn]] void halt_for_crash(Context& context, Finding finding, std::string label, int signal,
                                 Action action = Action::other);

// A call's inputs and results. A null pointer fails the call.
void load_bytes(Context& context, Address from, std::span<std::byte> into);
void store_bytes(Context& context, Address to, std::span<const std::byte> bytes);

// Puts bytes in a block of the process's heap, for a call that returns a pointer to CUDA's own
// memory. Each owner, which is some handle, has one block, valid until it is next lent one.
Address lend(Context& context, Address owner, std::span<const std::byte> bytes);
void take_back_loans(Context& context, Address first_owner, std::size_t owners);

// For the pointers in CUDA's structures, which we never follow.
inline void* as_pointer(Address address) { return std::bit_cast<void*>(address); }

template <class T>
T load(Context& context, Address from) {
  T value{};
  load_bytes(context, from, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

template <class T>
void store(Context& context, Address to, const T& value) {
  store_bytes(context, to, std::as_bytes(std::span(&value, 1)));
}

inline bool is_device_address(Address address) {
  return address >= kDeviceBegin && address < kDeviceEnd;
}

}  // namespace gpulab::sim
