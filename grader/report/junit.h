// A result as JUnit XML, which GitLab, Jenkins and most other CI services show.
#pragma once

#include <string>

#include "judge/result.h"

namespace gpulab::report {

// From the student's view: a case for the build, for each test, for each technique and for speed.
std::string junit_xml(const judge::Result& result);

}  // namespace gpulab::report
