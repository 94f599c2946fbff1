// The stand-in runtime's line to the simulated device. Calls from several threads take turns.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <span>

#include "common/runtime/protocol.h"

namespace gpulab::runtime {

using wire::Word;

template <class T>
Word word(T* pointer) {
  return reinterpret_cast<Word>(pointer);
}

template <class T = void>
T* pointer(Word address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline bool is_device_address(Word address) {
  return address >= wire::kDeviceBegin && address < wire::kDeviceEnd;
}

wire::Stack current_stack();

// Returns the call's result, which is a cudaError_t. It is blamed on `stack`, or on its caller.
int call(const char* name, const wire::Arguments& arguments, const wire::Stack* stack = nullptr);

// At `dlclose`, and at the end.
void unregister_module(Word module);

// Whether the process has device code, or has made a call. `gpulab exec` loads this library into
// every other process too.
bool uses_cuda();

// Whether more than one thread has made a call.
bool has_several_callers();

// Whether it runs under `run` or `exec`, and is no answer to a lab.
bool is_whole_program();

// Not from inside `call`; nor in a fork that has left CUDA alone, as in a test that expects a
// crash.
bool can_make_call();

// From the name that the dynamic linker has for the executable or a shared library.
const char* path_of(const char* loaded_name);

// In callbacks.cpp. The first is false if the thread cannot be started. The second gives up `turn`
// until that thread has next spoken to the device.
bool wake_callback_thread(bool is_urgent);
void await_callback_thread(pthread_mutex_t& turn);

// In signals.cpp.
void catch_signals();
void open_for_one_instruction(Word page, Word size);

// In clocks.cpp. The first is the runtime's own reading. The second gives the places at which this
// thread has read a clock since it was last asked.
Word now_in_nanoseconds();
std::span<const wire::Stack> take_clock_readings();

}  // namespace gpulab::runtime

// Defines an entry point that passes on its first nine words.
#define FORWARD_NINE(name)                                                           \
  int name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i) { \
    return call(#name, {a, b, c, d, e, f, g, h, i});                                 \
  }
