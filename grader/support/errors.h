// The two ways in which gpulab stops short of a verdict.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace gpulab {

// gpulab could not do its job: exit status 2 and no score. Never the student's fault.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What was handed in is not usable. The message names the cause.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// "cannot open a.cu" becomes "cannot open a.cu: No such file or directory".
inline Failure system_failure(const std::string& attempt, int error = errno) {
  return Failure{attempt + ": " + std::generic_category().message(error)};
}

}  // namespace gpulab
