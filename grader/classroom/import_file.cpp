#include "classroom/import_file.h"

#include "support/files.h"
#include "support/hash.h"

namespace gpulab::classroom {

namespace fs = std::filesystem;

fs::path import_file(const fs::path& out, bool is_advisory) {
  return out / (is_advisory ? "gradebook-advisory.csv" : "gradebook.csv");
}

std::vector<std::string> set_aside_edited_import(const fs::path& out, const fs::path& input,
                                                 const Ledger& ledger) {
  std::vector<std::string> notes;
  for (const bool is_advisory : {false, true}) {
    const fs::path file = import_file(out, is_advisory);
    std::error_code absent;
    if (!fs::exists(file) || fs::equivalent(file, input, absent)) continue;
    const std::string bytes = read_file(file);
    if (ledger.has_file(bytes)) continue;
    const std::string name = file.filename();
    const std::string copy = "edited-" + hash_hex(bytes).substr(0, 6) + "-" + name;
    write_file(out / copy, bytes);
    notes.push_back(name + " had been edited, and is kept as " + copy +
                    "; for its edits to count, give that as the gradebook");
  }
  return notes;
}

void write_import_file(const fs::path& out, bool is_advisory, const std::string& bytes) {
  write_file(import_file(out, is_advisory), bytes);
  fs::remove(import_file(out, !is_advisory));
}

}  // namespace gpulab::classroom
