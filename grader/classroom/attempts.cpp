#include "classroom/attempts.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "classroom/layout.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

struct AttemptFiles {
  std::string label;
  Upload upload;
  std::vector<UploadFile> receipts;

  bool has_code() const {
    return std::ranges::any_of(upload.files, could_be_work, &UploadFile::name);
  }
};

// Students hand in a report, or one forgotten file, as an attempt of its own.
void keep_attempts_with_code(std::vector<AttemptFiles>& attempts) {
  if (std::ranges::none_of(attempts, &AttemptFiles::has_code)) {
    attempts.erase(attempts.begin(), attempts.end() - 1);
    // Then the student gets a refusal and a person's look, and is not listed as missing.
    if (attempts[0].upload.files.empty()) attempts[0].upload.files = attempts[0].receipts;
    return;
  }
  std::vector<std::string> concerns;
  for (; !attempts.back().has_code(); attempts.pop_back()) {
    concerns.push_back("left out the later attempt of " + attempts.back().label +
                       ", which has no answer in it");
  }
  std::erase_if(attempts, [](const AttemptFiles& attempt) { return !attempt.has_code(); });
  attempts.back().upload.student.concerns = std::move(concerns);
}

}  // namespace

std::vector<Upload> uploads_by_attempt(const std::vector<AttemptFile>& files) {
  std::map<std::string, std::map<std::string, AttemptFiles>> by_work;
  for (const AttemptFile& part : files) {
    AttemptFiles& attempt = by_work[part.student.work][part.attempt];
    attempt.label = part.attempt;
    attempt.upload.student = part.student;
    attempt.upload.student.submitted = part.time;
    (part.is_receipt ? attempt.receipts : attempt.upload.files).push_back(part.file);
  }
  std::vector<Upload> uploads;
  for (auto& [work, by_label] : by_work) {
    std::vector<AttemptFiles> attempts;
    for (auto& [label, attempt] : by_label) {
      if (by_label.size() > 1 && !attempt.upload.student.submitted) {
        throw Failure(fmt::format(
            "cannot tell which attempt of `{}` is the last, as `{}` is not a date in English; set "
            "your account to English, and download again",
            printable_line(work), printable_line(label)));
      }
      attempts.push_back(std::move(attempt));
    }
    std::ranges::stable_sort(attempts, {},
                             [](const AttemptFiles& one) { return one.upload.student.submitted; });
    keep_attempts_with_code(attempts);
    for (AttemptFiles& attempt : attempts) {
      attempt.upload.is_superseded = &attempt != &attempts.back();
      uploads.push_back(std::move(attempt.upload));
    }
  }
  return uploads;
}

}  // namespace gpulab::classroom
