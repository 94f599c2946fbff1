#include "sim/ptx/line_table.h"

#include <set>

namespace gpulab::sim::ptx {

int LineTable::append(SourceLine at, int caller) {
  entries_.push_back({at, caller});
  return latest_at_[{at.file, at.line, at.column}] = static_cast<int>(entries_.size()) - 1;
}

void LineTable::add(SourceLine at, std::optional<SourceLine> inlined_at) {
  // Line 0 marks code that the compiler moved; the line before it is the best guess.
  if (at.line == 0) return;
  int caller = 0;
  if (inlined_at) {
    const auto known = latest_at_.find({inlined_at->file, inlined_at->line, inlined_at->column});
    caller = known == latest_at_.end() ? append(*inlined_at, 0) : known->second;
  }
  current_ = append(at, caller);
}

void LineTable::resolve(Module& module) const {
  std::set<int> libraries;
  for (const auto& [file, path] : module.files) {
    if (is_library_header(path)) libraries.insert(file);
  }
  std::vector<SourceLine> lines;
  lines.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    const bool passes_up = entry.caller != 0 && libraries.contains(entry.at.file);
    lines.push_back(passes_up ? lines[entry.caller] : entry.at);
  }
  for (Function& function : module.functions) {
    for (Instruction& instruction : function.instructions) {
      instruction.source = lines[instruction.source.line];
    }
  }
}

}  // namespace gpulab::sim::ptx
