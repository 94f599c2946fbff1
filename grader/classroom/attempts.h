// Downloads that hold every attempt of each student, with its time: Blackboard's and Brightspace's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "classroom/upload.h"

namespace gpulab::classroom {

struct AttemptFile {
  Student student;
  std::string attempt;  // its time, as the download writes it
  std::optional<Moment> time;
  UploadFile file;
  bool is_receipt = false;  // the LMS's own note of the attempt
};

// One upload for each attempt that has code, a student's earliest first. Throws Failure if they
// cannot be put in order.
std::vector<Upload> uploads_by_attempt(const std::vector<AttemptFile>& files);

}  // namespace gpulab::classroom
