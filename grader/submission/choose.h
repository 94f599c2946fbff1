// Finds the answer among a student's files.
#pragma once

#include "submission/includes.h"
#include "submission/submission.h"

namespace gpulab::submission {

// The file to compile for the entry points. Throws Refusal if there is none, or several.
const UploadedFile& choose_answer(const Files& files, const Expected& expected);

// `answer`, then the files that define what it uses. Throws Refusal if two files define the same.
Files choose_units(const UploadedFile& answer, const Files& files, const Expected& expected);

}  // namespace gpulab::submission
