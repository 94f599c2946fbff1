// The stored result for each submission, and the grading of those that have none.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "classroom/store.h"
#include "classroom/tasks.h"
#include "judge/result.h"

namespace gpulab::classroom {

// All that decides a result, apart from the submission.
struct Grader {
  std::filesystem::path program;  // gpulab
  std::string identity;           // changes when gpulab or its compilers do
  std::string course;             // the digest of the lab's copy in the store
  std::string lab;
  std::string device;  // "sim" or "gpu"
  std::vector<std::string> voided_tests;

  // Where the result for the submission with this digest is, or will be.
  std::filesystem::path result_file(const Store& store, const std::string& files) const;

  // A shell script that grades it again, to be kept in a folder directly under the output.
  std::string replay_script(const Store& store, const std::string& files) const;

  // `not_graded`, with the reason, if there is no readable result.
  judge::Result result(const Store& store, const std::string& files) const;
};

// Told how many submissions of how many have been graded; first with none.
using OnGraded = std::function<void(std::size_t done, std::size_t total)>;

// Grades those of the submissions whose result is absent or was our failure. Returns how many.
std::size_t bring_up_to_date(const Grader& grader, const std::vector<std::string>& submissions,
                             const Store& store, Runner& runner, const OnGraded& on_graded);

}  // namespace gpulab::classroom
