// Turns .loc directives into lines of the user's own source.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "sim/ir/module.h"

namespace gpulab::sim::ptx {

using namespace ir;

// File names come last in a module, so instructions carry an entry's number until `resolve`.
class LineTable {
 public:
  void start_function() { current_ = 0; }
  void add(SourceLine at, std::optional<SourceLine> inlined_at);
  SourceLine placeholder() const { return {.line = current_}; }
  // Replaces each placeholder with the innermost line that is not in a library's header.
  void resolve(Module& module) const;

 private:
  struct Entry {
    SourceLine at;
    int caller = 0;  // an earlier entry; 0 for none
  };

  int append(SourceLine at, int caller);

  std::vector<Entry> entries_{1};
  std::map<std::tuple<int, int, int>, int> latest_at_;
  int current_ = 0;
};

}  // namespace gpulab::sim::ptx
