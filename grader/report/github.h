// A result for GitHub Actions. Both parts are made from the student's view.
#pragma once

#include <filesystem>
#include <string>

#include "judge/result.h"

namespace gpulab::report {

// Workflow commands that put each finding on its line. `workspace` is the checkout's root.
std::string github_annotations(const judge::Result& result, const std::filesystem::path& workspace);

// Markdown for the job's page.
std::string github_summary(const judge::Result& result);

}  // namespace gpulab::report
