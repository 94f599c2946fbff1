// What gpulab has to say about a program. Its words are for people: code goes by the other fields.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "finding/kind.h"

namespace gpulab {

enum class Severity { note, warning, error };

// What a line does to what the finding names, which tells `s[i] = s[j]`'s two sides apart.
enum class Action { other, reads, writes };

// Why two accesses race.
enum class Cause {
  unknown,
  no_barrier,
  lockstep,  // a line races with itself, within a block
  between_blocks,
  no_release,    // the threads do meet at an atomic, but no fence publishes the access
  narrow_scope,  // two atomics, of which one has block scope
  stale_read,    // a plain read beside atomics, whose value counts
  // The rest do no harm, or are common in published code that works.
  same_value,       // two stores that agree
  redundant_store,  // a read of what every thread, this one too, has stored alike
  plain_flag,       // a plain store, after a fence, to a word that others poll
  no_acquire,       // a plain read after a wait for a flag or a lock, with no fence between
  no_warp_barrier,  // only a shuffle, a vote or a match comes after another lane's store
};

constexpr Severity severity_of(Cause cause) {
  return cause >= Cause::same_value ? Severity::warning : Severity::error;
}

struct Location {
  std::string file;
  int line = 0;       // from 1; 0 when unknown
  int column = 0;     // from 1; 0 when unknown
  std::string label;  // what happens there: "thread 255 writes here"
  Action action = Action::other;

  bool operator==(const Location&) const = default;
};

inline bool on_same_line(const Location& a, const Location& b) {
  return a.line == b.line && a.file == b.file;
}

struct Finding {
  Kind kind = Kind::crash;
  Severity severity = Severity::error;
  std::string message;              // a lowercase headline that stands alone
  std::vector<Location> locations;  // the main one first
  std::vector<std::string> notes;   // facts
  std::string help;                 // what to do
  std::vector<std::string> names;   // of the arrays, calls and kernels that it is about
  Cause cause = Cause::unknown;

  bool has_line(const Location& line) const;
  bool operator==(const Finding&) const = default;
};

bool has_error(const std::vector<Finding>& findings);

// Collects findings, one for each cause.
class Findings {
 public:
  // A repeat is dropped, unless it is more severe than the one held. Another effect of a cause
  // that is held adds its line to that finding.
  void add(Finding finding);

  const std::vector<Finding>& all() const { return findings_; }
  bool has_error() const { return gpulab::has_error(findings_); }

 private:
  std::vector<Finding> findings_;
};

// The program needs something that the simulator lacks. Never a pass, never the student's fault.
class Unsupported : public std::runtime_error {
 public:
  explicit Unsupported(const std::string& what, Location where = {})
      : std::runtime_error(what), where_(std::move(where)) {}

  const Location& where() const { return where_; }

 private:
  Location where_;
};

inline Unsupported lacking(const std::string& what, Location where = {}) {
  return Unsupported("the simulator does not support " + what, std::move(where));
}

}  // namespace gpulab
