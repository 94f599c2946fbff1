#include "cli/progress.h"

#include "course/skeleton.h"
#include "report/wording.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::cli {
namespace {

constexpr std::string_view kFormat = "1";

// Its lines: the format, a hash of the text that was checked, the exit status, and the verdict.
std::filesystem::path progress_file(const course::Lab& lab) {
  return cache_folder() / "progress" / hash_hex(lab.folder.string());
}

}  // namespace

void remember_progress(const course::Lab& lab, const std::string& checked_text,
                       const judge::Result& result) {
  if (result.outcome == judge::Outcome::not_graded) return;
  try {
    write_file(progress_file(lab),
               join({std::string(kFormat), hash_hex(checked_text),
                     std::to_string(judge::exit_status(result)), report::verdict_and_score(result)},
                    "\n"));
  } catch (const Failure&) {
    return;  // a forgotten verdict is no reason to withhold it
  }
}

Progress progress_in(const course::Lab& lab) {
  if (!std::filesystem::exists(lab.skeleton())) return {lab.file + " is missing"};
  const std::string text = read_file(lab.skeleton());
  const std::filesystem::path file = progress_file(lab);
  const std::string record = std::filesystem::exists(file) ? read_file(file) : "";
  const std::vector<std::string_view> lines = split_lines(record);
  if (lines.size() != 4 || lines[0] != kFormat) {
    return {text.find(course::kGapMarker) != std::string::npos ? "to do" : "not checked yet"};
  }
  if (lines[1] != hash_hex(text)) return {std::string(lines[3]) + ", edited since"};
  return {std::string(lines[3]), lines[2] == "0"};
}

}  // namespace gpulab::cli
