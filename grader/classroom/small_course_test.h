// A course in a folder of its own, with the lab that `new-lab` makes.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "course/new_lab.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/process.h"

namespace gpulab::classroom {

class SmallCourse : public testing::Test {
 protected:
  // Runs the real program, by default in the staff's folder.
  Captured gpulab(std::vector<std::string> words, const std::filesystem::path& in = {}) const {
    words.insert(words.begin(), built_file("grader/cli/gpulab"));
    return run_command({.arguments = words, .folder = in.empty() ? course_.root : in});
  }

  // One answer needs a header of the lab's, which is not handed in.
  void hand_in_a_class() const {
    write_scratch_file(lab_.folder / "helper.cuh", "constexpr int kHelp = 1;\n");
    write_scratch_file(folder_ / "class/pdf/answer.pdf", "%PDF-1.7");
    write_scratch_file(folder_ / "class/right/answer.cu",
                       "#include \"helper.cuh\"\n" + read_file(lab_.solution()));
    write_scratch_file(folder_ / "class/typo/answer.cu", read_file(lab_.solution()) + "oops");
    write_scratch_file(folder_ / "class/wrong/answer.cu",
                       read_file(lab_.staff_folder / "mistakes/no_guard.cu"));
  }

  TempFolder folder_;
  course::Course course_ = course::start_course(folder_ / "staff");
  course::Lab lab_ = course::create_lab(course_, "scale");
};

}  // namespace gpulab::classroom
