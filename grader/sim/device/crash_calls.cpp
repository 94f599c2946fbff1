// What the stand-in runtime reports of its own accord: signals, and misuse that it has noticed.
#include <fmt/core.h>

#include <csignal>

#include "sim/device/calls.h"
#include "sim/device/host_access.h"
#include "sim/device/host_arrays.h"
#include "sim/device/wording.h"

namespace gpulab::sim {
namespace {

wire::Touch touch_of(wire::Word word) {
  const bool is_known = word <= static_cast<wire::Word>(wire::Touch::execute);
  return is_known ? static_cast<wire::Touch>(word) : wire::Touch::unknown;
}

Finding bad_address(Address address, wire::Touch touch, Address stack_pointer) {
  constexpr Address kNearNull = 1 << 16;
  constexpr Address kNearStack = 1 << 16;
  // One frame can be far larger than the stack.
  constexpr Address kLargestFrame = Address{1} << 32;
  if (touch == wire::Touch::execute) {
    return {.message = "the program crashes: it jumps to an address that holds no code",
            .help =
                "look for a write past the end of a local array, or a `cudaMemcpy` to "
                "`&pointer` in place of `pointer`"};
  }
  if (address + kNearStack - stack_pointer < kLargestFrame && address >= kDeviceEnd) {
    return {.message = "the program crashes: it runs off its stack",
            .notes = {"local variables must fit in a stack of usually 8 MB"},
            .help =
                "allocate large arrays with `std::vector` or `malloc`; check the indices of "
                "local arrays, and that any recursion ends"};
  }
  if (address >= kNearNull) {
    return {.message = fmt::format("the program crashes: host code {} memory that is not its own",
                                   touch == wire::Touch::write ? "writes" : "reads"),
            .help = "check the index, and that the pointer was set and has not been freed"};
  }
  return {.message = "the program crashes: host code follows a null or unset pointer",
          .help = "check that the pointer was set, and that the program was given its arguments"};
}

Finding explain_signal(int number, Address address, wire::Touch touch, Address stack_pointer) {
  if (number == SIGSEGV || number == SIGBUS) return bad_address(address, touch, stack_pointer);
  if (number == SIGFPE) {
    return {.message = "the program crashes: host code divides an integer by zero"};
  }
  if (number == SIGTRAP) {  // on Arm; see `flags_as_on_x86`
    return {.message = "the program crashes: host code divides an integer by zero, or traps",
            .help = "check the divisor, and that each function that should return a value does"};
  }
  if (number == SIGABRT) {
    return {.message = "the program aborts",
            .notes = {"a failed `assert`, an uncaught exception or a damaged heap does that; the "
                      "program's own last words say which"}};
  }
  return {.message = "the program crashes on an illegal instruction",
          .help = "look for a function that should return a value and does not"};
}

void on_signal(Context& context, int number, Address address, wire::Word touch_word,
               Address stack_pointer, std::size_t overrun_bytes, Address overrun_allocated_by) {
  const wire::Touch touch = touch_of(touch_word);
  if (number == SIGSEGV && is_device_address(address) && touch != wire::Touch::execute) {
    host_faulted(context, address, touch);
    return;
  }
  constexpr int kSignalMask = 0x3f;
  Finding finding = explain_signal(number, address, touch, stack_pointer);
  finding.kind = Kind::crash;
  if (overrun_bytes != 0 && number != SIGFPE && number != SIGTRAP) {
    finding = overrun_before_crash(context,
                                   {.size = overrun_bytes, .allocated_by = overrun_allocated_by});
  }
  // Many programs answer a failed call with `assert` or `abort`. That is no second fault.
  if (number == SIGABRT && context.has_had_error) finding.severity = Severity::note;
  halt_for_crash(context, std::move(finding), "it stops here", number & kSignalMask);
}

void on_access(Context& context, Address first, std::size_t size, wire::Word touch) {
  host_will_touch(context, first, size, touch_of(touch));
}

void on_bad_pointer(Context& context) {
  halt_for_crash(context,
                 {.kind = Kind::out_of_bounds,
                  .message = "a CUDA call is given host memory that does not exist",
                  .notes = {"a real CUDA runtime crashes here"},
                  .help = "check that the host pointer was set, that its array is as large as the "
                          "byte count, and that no `&` is missing or in excess"},
                 {}, SIGSEGV);
}

void on_host_free(Context& context, Address address) {
  const Allocation* allocation = context.memory.find(address);
  Finding finding{.kind = Kind::wrong_side,
                  .message = "`free` or `delete` is given memory that CUDA allocated",
                  .notes = {"the program crashes here"}};
  if (allocation != nullptr) {
    finding.message =
        fmt::format("`free` or `delete` is given {}, which CUDA allocated", name_of(*allocation));
    finding.locations = {allocation_line(*allocation)};
    finding.help = fmt::format("release it with `{}`", freeing_call(*allocation));
  }
  halt_for_crash(context, std::move(finding), {}, SIGSEGV);
}

void on_cannot_map(Context& /*context*/) {
  throw lacking("managed or pinned memory that this machine cannot map into the program");
}

void on_unconfigured_launch(Context& context) {
  context.fail(cudaErrorMissingConfiguration, {.kind = Kind::bad_launch,
                                               .message = "a kernel is called like a function",
                                               .help = "launch it with `<<<blocks, threads>>>`"});
}

}  // namespace

Calls crash_calls() {
  return {
      {"gpulabSignal", host_call<on_signal>()},
      {"gpulabAccess", host_call<on_access>()},
      {"gpulabBadPointer", host_call<on_bad_pointer>()},
      {"gpulabFree", host_call<on_host_free>()},
      {"gpulabCannotMap", host_call<on_cannot_map>()},
      {"gpulabUnconfiguredLaunch", host_call<on_unconfigured_launch>()},
  };
}

}  // namespace gpulab::sim
