// What the simulator has to say about a program.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace gpulab::sim {

enum class Severity { note, warning, error };

struct Location {
  std::string file;
  int line = 0;       // from 1; 0 when unknown
  int column = 0;     // from 1; 0 when unknown
  std::string label;  // what happens there: "thread 255 writes here"

  bool operator==(const Location&) const = default;
};

struct Finding {
  std::string kind;  // "race", "out-of-bounds", ...
  Severity severity = Severity::error;
  std::string message;              // a lowercase headline that stands alone
  std::vector<Location> locations;  // the main one first
  std::vector<std::string> notes;   // facts
  std::string help;                 // what to do

  bool operator==(const Finding&) const = default;
};

// Collects findings, one for each cause: a kind at a set of lines.
class Findings {
 public:
  // A repeat is dropped, unless it is more severe than the one held. Another effect of a cause
  // that is held adds its line to that finding.
  void add(Finding finding);

  const std::vector<Finding>& all() const { return findings_; }
  bool has_error() const;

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

}  // namespace gpulab::sim
