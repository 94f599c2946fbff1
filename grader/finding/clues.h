// What the code, the arguments and the source say about a fault's cause, with no words.
// `sim/diagnosis` gathers them, and the advice follows from them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "finding/fault.h"
#include "finding/release.h"

namespace gpulab {

// Rounded down.
inline std::int64_t index_of(const Element& element) {
  const std::int64_t bytes = element.bytes;
  return element.offset / bytes - (element.offset % bytes < 0 ? 1 : 0);
}

// One of a kernel's whole-number arguments.
struct NamedNumber {
  std::string name;
  std::int64_t value = 0;
};

struct ArrayClues {
  std::string hosts_name;  // if the kernel has another for it
  Location allocators_caller;
  NamedNumber pointer;  // that it is reached through, with its offset in the array
  std::size_t pitch = 0;
  std::size_t row_bytes = 0;
};

// Why an index is out of range.
struct IndexClue {
  enum Reason {
    unknown,
    pitch_as_elements,  // `name` holds the pitch
    signed_char,
    signed_short,
    unsigned_below_zero,  // `value` as a signed number
    overflow,             // `at` makes `value`, if that is known
    negative_remainder,   // at `at`
    vector_tail,
    size_in_elements,  // `name` is the count that was taken for bytes
    from_memory,       // read at `at`
    neighbour,         // `name` is the access as written, which looks `value` ahead
    inclusive_test,    // `name`, at `at`, as are the next two
    and_for_or,
    or_for_and,
    other_stride,  // `name`, which is no side of `shape`
    no_guard,      // along the axis `name`, which has `value` threads
    by_block,      // a shared array's index depends on `blockIdx`
    small_tile,    // it has fewer elements than the block has threads
  };

  Reason reason = unknown;
  Location at;
  std::string name;
  std::int64_t value = 0;
  std::vector<NamedNumber> shape;      // whose product is the array's length
  std::vector<NamedNumber> arguments;  // that the index and its tests depend on
  std::vector<int> tests;              // their lines
};

// Where a pointer that leads nowhere came from.
struct PointerClue {
  enum Source {
    unknown,
    argument,         // `name`; the launch passes `passed`
    device_variable,  // `passed` is its name
    member,           // of the argument `name`
    capture,          // of a lambda
    memory,           // read at `at`, out of `name`
    virtual_table,
    heap,  // `malloc` in the kernel
  };

  Source source = unknown;
  std::string name;
  std::string passed;
  Location at;
};

// Why a value was never set.
struct UnsetClue {
  enum Reason {
    unknown,
    padding,          // between rows, which the index does not step by the pitch
    past_the_row,     // in the padding too, though it does
    times_zero,       // it is multiplied by the argument `name`, which is 0
    updated,          // it is added to
    set_in_elements,  // as many bytes have been set as it has elements
    returned,         // the threads that would have stored it return at `at`
    skipped_store,    // at `at`
  };

  Reason reason = unknown;
  Location at;
  std::string name;
};

// A place for a new statement.
struct InsertionPoint {
  int after_line = 0;
  bool is_mid_line = false;
  bool needs_braces = false;
  int divergent_line = 0;     // of an `if` or a loop around it that not all threads pass alike
  bool is_one_warps = false;  // that lets in only a warp
};

// What would order two accesses that race.
struct RaceClue {
  enum Remedy {
    unknown,
    barrier,          // at `in_pass`, at `between_passes`, or at both
    split_statement,  // one statement reads what it writes for another thread
    split_branch,     // they are on the two sides of the `if` at `line`
    atomic,           // `name` is the target as written
    own_element,
    clear_first,  // the plain store at `line` beside atomics
    second_array,
    two_launches,  // split at `in_pass`
    unalias,       // `name` and `other_name`
    // Of locks and flags.
    fence,         // before the signal at `line`
    wider_fence,   // than the one at `line`
    later_signal,  // than the one at `line`
    take_lock,     // which is done at `line`
    same_lock,
    same_flag,         // as the one that `line` waits for
    fence_after_wait,  // at `line`
    fresh_poll,        // in `loop`
    // Of pipelines.
    later_arrival,  // than the one at `line`
    two_handovers,
    wait,    // at `in_pass`
    commit,  // before the wait at `line`
    barrier_after_wait,
    longer_wait,  // than the one at `line`
  };

  Remedy remedy = unknown;
  std::optional<InsertionPoint> in_pass;
  std::optional<InsertionPoint> between_passes;
  Location next_pass;  // the access that belongs to it
  Location loop;
  int line = 0;
  int barrier_line = 0;  // of one that is there already, and does not help
  bool is_lock = false;
  bool is_on_flag = false;  // the read that races is the poll itself
  bool lacks_commit = false;
  std::string name;
  std::string other_name;
  std::string ignored_axis;  // "blockIdx.x": the threads differ in it, but not the index
};

struct Clues {
  Fault::Facts facts;  // the fault's own, with the names and elements that the kernel uses
  // The user's lines that lead to the fault's, if that is in another function than the kernel.
  std::vector<Location> callers;
  bool is_in_library = false;
  bool is_plain_poll = false;  // of an endless loop: it tests a value that was loaded before it
  ArrayClues array;
  IndexClue index;
  PointerClue pointer;
  UnsetClue unset;
  RaceClue race;
  Release release;
};

}  // namespace gpulab
