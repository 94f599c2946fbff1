#include "classroom/feedback_folder.h"

#include <algorithm>

#include "classroom/staff_text.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

// 0.1.0 kept no copy of what it wrote. Its text runs from the mark to the paragraph that names the
// device; with no report, it is the mark, the indented adjustments and one fixed line.
std::string text_of_first_release(std::string_view file) {
  const std::vector<std::string_view> lines = split_lines(file);
  const auto first = std::ranges::find_if(lines, [](std::string_view line) {
    return line.starts_with("Your mark: ") || line == "You have no mark yet.";
  });
  auto last = first;
  for (auto line = first; line != lines.end(); ++line) {
    const bool is_continued = line == last + 1 && line->starts_with("  ");
    if (line->starts_with("on: ") || *line == "not graded; staff will rerun" || is_continued)
      last = line;
  }
  return first == lines.end() ? "" : join(std::vector<std::string>(first, last + 1), "\n") + "\n";
}

}  // namespace

bool FeedbackFolder::adopt_old_files() const {
  const fs::path folder = store_.out() / "feedback";
  if (fs::exists(store_.ledger()) || !fs::exists(folder)) return false;
  // An edit in the middle of such a file cannot be told from ours, so all are kept once.
  fs::copy(folder, store_.out() / kOldFeedbackFolder,
           fs::copy_options::recursive | fs::copy_options::skip_existing);
  for (const fs::path& name : list_files(folder)) {
    const bool is_ours = fs::exists(store_.out() / "records" / name.stem().concat(".json"));
    if (is_ours && name.extension() == ".txt") {
      add_version(name.stem(), text_of_first_release(read_file(folder / name)));
    }
  }
  return true;
}

std::vector<std::string> FeedbackFolder::versions(const std::string& id) const {
  const fs::path folder = store_.feedback_versions() / id;
  std::vector<std::string> texts;
  if (!fs::exists(folder)) return texts;
  for (const fs::path& name : list_files(folder)) texts.push_back(read_file(folder / name));
  return texts;
}

void FeedbackFolder::add_version(const std::string& id, const std::string& feedback) const {
  const fs::path file = store_.feedback_versions() / id / hash_hex(feedback);
  if (!fs::exists(file) || fs::file_size(file) != feedback.size())
    write_scratch_file(file, feedback);
}

bool FeedbackFolder::stage(const std::string& id, const std::string& feedback) {
  current_.insert(id);
  const std::string present = present_text(id);
  const std::vector<std::string> earlier = versions(id);
  const auto is_version = [&](const std::string& text) {
    return std::ranges::contains(earlier, text);
  };
  const StaffText theirs = staff_text_in_file(present, earlier);
  const bool is_edited = !trim(present).empty() && !is_version(present);
  // While ours is the same, their lines stay where they put them.
  const bool is_up_to_date =
      is_edited
          ? is_version(feedback) && staff_text_in_file(present, {feedback}).size() <= theirs.size()
          : present == feedback;
  add_version(id, feedback);
  if (!is_up_to_date) {
    write_scratch_file(store_.scratch() / "feedback" / (id + ".txt"),
                       theirs.before + feedback + theirs.after);
  }
  return !theirs.empty();
}

std::string FeedbackFolder::leave(const std::string& id) {
  current_.insert(id);
  const std::string present = present_text(id);
  const std::vector<std::string> earlier = versions(id);
  const auto distance = [&](const std::string& version) {
    return std::pair(staff_text_in_file(present, {version}).size(), version.size());
  };
  const auto nearest =
      std::min_element(earlier.begin(), earlier.end(),
                       [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
  return present.empty() || nearest == earlier.end() ? "" : *nearest;
}

void FeedbackFolder::publish() {
  const fs::path staged = store_.scratch() / "feedback";
  const fs::path folder = store_.out() / "feedback";
  make_folders(staged);
  make_folders(folder);
  for (const fs::path& name : list_files(folder)) {
    const std::string id = name.stem();
    if (folder / name != file_of(id) || current_.contains(id) || versions(id).empty()) continue;
    const StaffText theirs = staff_text_in_file(read_file(folder / name), versions(id));
    if (theirs.empty()) {
      fs::remove(folder / name);
    } else {
      write_scratch_file(staged / name, theirs.before + theirs.after);
    }
  }
  for (const fs::path& name : list_files(staged)) fs::rename(staged / name, folder / name);
}

std::string FeedbackFolder::present_text(const std::string& id) const {
  return fs::exists(file_of(id)) ? read_file(file_of(id)) : "";
}

fs::path FeedbackFolder::file_of(const std::string& id) const {
  return store_.out() / "feedback" / (id + ".txt");
}

}  // namespace gpulab::classroom
