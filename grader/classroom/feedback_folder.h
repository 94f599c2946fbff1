// The folder feedback/, where staff may edit gpulab's files and add their own.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "classroom/store.h"

namespace gpulab::classroom {

// Where the files of gpulab 0.1.0 are copied before they are first replaced.
inline constexpr std::string_view kOldFeedbackFolder = "feedback-0.1.0";

class FeedbackFolder {
 public:
  explicit FeedbackFolder(const Store& store) : store_(store) {}

  // If the folder is as 0.1.0 left it, learns which text is ours, and returns true.
  bool adopt_old_files() const;

  // All the feedback that this student has ever been given.
  std::vector<std::string> versions(const std::string& id) const;

  // Prepares the student's file: `feedback`, with staff's text as it was. Returns whether it has
  // any.
  bool stage(const std::string& id, const std::string& feedback);

  // The student's file stays as it is. Returns our text in it; empty if there is none.
  std::string leave(const std::string& id);

  // Moves the staged files in, and takes our text out of those of everybody else.
  void publish();

 private:
  void add_version(const std::string& id, const std::string& feedback) const;
  std::string present_text(const std::string& id) const;
  std::filesystem::path file_of(const std::string& id) const;

  const Store& store_;
  std::set<std::string> current_;
};

}  // namespace gpulab::classroom
